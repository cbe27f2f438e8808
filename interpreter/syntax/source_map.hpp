#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.hpp"

namespace hoplop {

struct SourceFile {
  std::string name;
  std::string text;
  std::uint32_t base = 0;  // The Location of the first byte.
  std::vector<std::uint32_t> line_starts;
  std::vector<Location> statement_starts;  // Ascending; the parser adds them.
  bool is_bundled = false;                 // Part of Hoplop's own library.

  Location at(std::size_t offset) const { return static_cast<Location>(base + offset); }
};

// The line of a file that holds a place.
struct SourceLine {
  const SourceFile* file = nullptr;
  std::size_t number = 0;  // From 1.
  Location place = Location::Unknown;

  Location start() const { return file->at(file->line_starts[number - 1]); }
  std::string_view text() const;  // Without its line end.
};

// One line of a call stack.
struct CallSite {
  std::string_view function;
  Location where;
};

// Gives each Location its meaning: a byte of a file, or such a byte in a function that was inlined at another.
class SourceMap {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  // The file lives as long as the process, so views of its text stay valid.
  SourceFile& add(std::string name, std::string text);
  Location inlined(Location inside, CallSite call);

  // The line of a known place, then those of the calls at which it was inlined.
  std::vector<SourceLine> lines_of(Location where) const;

  // "fit.dml:7".
  std::string describe(Location where) const;
  // "fit.dml:7:9".
  std::string describe_with_column(Location where) const;
  // The whole message, with the source line, a caret, and the calls that led there, innermost first.
  // An error inside the bundled library is shown at the user's call of it.
  std::string report(const Error& error, std::span<const CallSite> calls, std::string_view severity = "error") const;

 private:
  struct Inlined {
    Location inside;
    CallSite call;
  };
  struct Position {
    const SourceFile* file;
    std::size_t line;         // From 1.
    std::string_view before;  // The line up to the place.
    std::string_view after;

    std::string with_column() const;
    std::string quoted() const;
  };

  const Inlined* as_inlined(Location where) const;
  Location in_file(Location where) const;
  Position position(Location where) const;
  std::string describe_statement(Location where) const;
  std::vector<CallSite> with_inlined(Location where, std::span<const CallSite> calls) const;
  std::string describe_calls(std::span<const CallSite> stack) const;

  mutable std::mutex mutex_;  // `eval` loads files while other threads run.
  std::deque<SourceFile> files_;
  std::vector<Inlined> inlined_;
  std::uint32_t next_base_ = 1;
};

SourceMap& source_map();

}  // namespace hoplop
