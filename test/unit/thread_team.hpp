#pragma once

#include <barrier>
#include <string>
#include <thread>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/io/files.hpp"

// Helpers for the tests and the fuzzers of files and frames.
namespace hoplop::test {

// Runs `work` on each member of a team of threads, and returns the message of each member's Error, if any.
inline std::vector<std::string> run_team(int size, FunctionRef<void(Team&)> work) {
  struct Member final : Team {
    Member(int rank, int size, std::vector<std::vector<std::string>>& all_mail, std::barrier<>& barrier)
        : Team(rank, size), mail(all_mail), meeting(barrier) {}
    std::vector<std::string> all_to_all(std::vector<std::string> messages) override {
      mail[rank()] = messages;
      meeting.arrive_and_wait();
      for (int from = 0; from < size(); ++from) messages[from] = mail[from][rank()];
      meeting.arrive_and_wait();
      return messages;
    }
    std::vector<std::vector<std::string>>& mail;
    std::barrier<>& meeting;
  };
  std::vector<std::vector<std::string>> mail(size);
  std::barrier meeting(size);
  std::vector<std::string> failures(size);
  std::vector<std::thread> threads;
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      Member member(rank, size, mail, meeting);
      try {
        work(member);
      } catch (const Error& failure) {
        failures[rank] = failure.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures;
}

// Every cell that is not zero or missing, exactly, so that bands can be joined and values compared as text.
inline std::string cells_of(const Value& table, Index first_row = 0) {
  std::string text;
  if (table.is_matrix()) {
    const Matrix x = table.matrix().sparse();
    for (Index r = 0; r < x.rows(); ++r)
      for (Index i = x.csr().starts[r]; i < x.csr().starts[r + 1]; ++i)
        text += fmt::format("{},{}={};", first_row + r, x.csr().columns[i], to_text(x.csr().values[i]));
    return text;
  }
  const Frame& frame = table.as<Frame>();
  CellSpeller spell;
  for (Index r = 0; r < frame.rows() && frame.cols() > 0; ++r)
    for (Index c = 0; c < frame.cols(); ++c)
      if (const std::string_view cell = spell(frame.columns[c], r); !cell.empty())
        text += fmt::format("{},{}={};", first_row + r, c, cell);
  return text;
}

// What a team of `size` reads, as `cells_of` spells it after the number of rows; or "failed: " and the message.
inline std::string read_with_team(int size, const std::string& path, const io::FileOptions& options) {
  std::vector<io::Band> bands(size);
  const auto failures = run_team(size, [&](Team& team) { bands[team.rank()] = io::read_band(path, options, team); });
  if (!failures[0].empty()) return "failed: " + failures[0];
  std::string text = fmt::format("{} rows: ", bands[0].all_rows);
  for (const io::Band& band : bands) text += cells_of(band.value, band.first_row);
  return text;
}

}  // namespace hoplop::test
