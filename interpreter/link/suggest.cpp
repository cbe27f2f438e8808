#include "interpreter/link/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>
#include <vector>

namespace hoplop {
namespace {

// Insertions, deletions, changes and swaps of neighbours, without regard to case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> two_back(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view misspelt, std::span<const std::string_view> known) {
  constexpr std::size_t longest_name = 100;
  std::string_view best;
  std::size_t least = misspelt.size() / 3 + 1;  // One edit in three letters is near.
  for (const std::string_view name : known) {
    if (name == misspelt || std::max(name.size(), misspelt.size()) > longest_name) continue;
    const std::size_t distance = edit_distance(misspelt, name);
    if (std::tie(distance, name) < std::tie(least, best)) std::tie(least, best) = std::pair(distance, name);
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace hoplop
