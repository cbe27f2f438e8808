#include <algorithm>

#include "runtime/io/assemble.hpp"
#include "runtime/io/formats.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/lines.hpp"
#include "runtime/io/numbers.hpp"

namespace hoplop::io {
namespace {

constexpr Index most_features = INT32_MAX - 1;

// Reads one line: a label, then INDEX:VALUE for each feature, then perhaps a comment.
class LineParser {
 public:
  explicit LineParser(const FileOptions& options)
      : sep_(options.sep.value_or(",")),
        index_sep_(options.index_sep.value_or(":")),
        features_(options.cols.value_or(most_features)) {}

  // Calls `visit(col, value)` for each feature, and returns the label.
  template <class Visit>
  double parse(const LoadedText& text, std::string_view line, bool wants_values, const Visit& visit) const {
    const char* at = line.data();
    const double label = number(text, at, 1);
    for (Index field = 2; next_field(at); ++field) {
      const char* const start = at;
      Index index = 0;
      for (; is_decimal_digit(*at) && index <= features_; ++at) index = index * 10 + (*at - '0');
      if (index < 1 || index > features_ || !stands_at(at, index_sep_)) fail_index(text, start, field);
      at += index_sep_.size();
      if (!wants_values) at = end_of_field(at);
      visit(index - 1, wants_values ? number(text, at, field) : 0);
    }
    return label;
  }

 private:
  static bool stands_at(const char* at, std::string_view word) {
    return *at == word[0] && (word.size() == 1 || std::string_view(at, word.size()) == word);
  }
  bool ends_field(const char* at) const { return is_blank(*at) || is_line_end(*at) || stands_at(at, sep_); }
  const char* end_of_field(const char* at) const {
    while (!ends_field(at)) ++at;
    return at;
  }

  bool next_field(const char*& at) const {
    while (is_blank(*at) || stands_at(at, sep_)) at += stands_at(at, sep_) ? sep_.size() : 1;
    return !is_line_end(*at) && *at != '#';
  }

  double number(const LoadedText& text, const char*& at, Index field) const {
    double x = 0;
    if (const char* end = scan_number(at, x); end && ends_field(end)) {
      at = end;
      return x;
    }
    const std::string_view word(at, end_of_field(at));
    const auto parsed = parse_number(word);
    if (!parsed)
      text.fail(at, field, not_a_number_message(word) + (field == 1 ? ": a line starts with its label" : ""));
    at += word.size();
    return *parsed;
  }

  [[noreturn]] void fail_index(const LoadedText& text, const char* at, Index field) const {
    const std::string_view word(at, end_of_field(at));
    const std::size_t mark = word.find(index_sep_);
    const auto index = mark == std::string_view::npos ? std::nullopt : parse_integer(word.substr(0, mark));
    if (!index) text.fail(at, field, fmt::format("{} is not of the form INDEX{}VALUE", in_quotes(word), index_sep_));
    text.fail(
        at, field,
        *index < 1
            ? fmt::format("the index is {}, but features count from 1 (in scikit-learn, write with zero_based=False)",
                          *index)
            : fmt::format("the index is {}, but there can only be {} features", *index, features_));
  }

  std::string sep_;
  std::string index_sep_;
  Index features_;
};

struct CountedLines {
  Extent bytes;
  std::vector<std::uint32_t> row_sizes;
  Index cells = 0;
  Index features = 0;
  Index first_row = 0;
};

template <class Visit>
void for_each_row(const LoadedText& text, const Visit& visit) {
  for_each_line(text, [&](std::string_view line) {
    if (!line.starts_with('#')) visit(line);
  });
}

void count_cells(const LineParser& parser, const LoadedText& text, CountedLines& counted) {
  counted.bytes = text.bytes();
  for_each_row(text, [&](std::string_view line) {
    Index size = 0;
    const double label = parser.parse(text, line, false, [&](Index col, double /*value*/) {
      counted.features = std::max(counted.features, col + 1);
      ++size;
    });
    counted.cells += counted.row_sizes.emplace_back(size + (label != 0));
  });
}

}  // namespace

Band read_libsvm(const Source& source) {
  if (source.options.cols > most_features)
    source.fail(fmt::format("there cannot be more than {} features", most_features));
  Team& team = source.team;
  const LineParser parser(source.options);
  const std::vector<Piece> all_windows = cut_into_windows(source.files, team);
  const Extent share = team.share_of(std::ssize(all_windows));
  const std::span windows = std::span(all_windows).subspan(share.begin, share.size());
  std::vector<CountedLines> pieces(windows.size());
  parallel_each_in_order(share.size(), [&](Index i) {
    const InputFile& file = source.files[windows[i].file];
    count_cells(parser, LoadedText(file, lines_starting_in(file, windows[i].bytes)), pieces[i]);
  });
  Index rows = 0, cells = 0, features = source.options.cols.value_or(0);
  for (CountedLines& piece : pieces) {
    piece.first_row = std::exchange(rows, rows + std::ssize(piece.row_sizes));
    cells += piece.cells;
    features = std::max(features, piece.features);
  }
  features = std::ranges::max(team.concatenate<Index>({features}));
  Band band{.first_row = team.sum_before(rows), .all_rows = team.sum(rows)};
  source.check_rows(band.all_rows);

  const auto fill = [&](const auto& put) {
    parallel_each_in_order(share.size(), [&](Index i) {
      const LoadedText text(source.files[windows[i].file], pieces[i].bytes);
      Index r = pieces[i].first_row;
      for_each_row(text, [&](std::string_view line) {
        const auto put_checked = [&](Index c, double value) {
          if (c > features || r - pieces[i].first_row >= std::ssize(pieces[i].row_sizes)) fail_as_changed();
          put(r, c, value);
        };
        if (const double label = parser.parse(text, line, true, put_checked); label != 0) put_checked(features, label);
        ++r;
      });
    });
  };
  const Index cols = features + 1;
  if (!Matrix::prefers_sparse(rows, cols, static_cast<double>(cells))) {
    band.value = Matrix::dense_zeros(rows, cols);
    fill(
        [to = band.value.matrix().mutable_cells(), cols](Index r, Index c, double value) { to[r * cols + c] = value; });
    return band;
  }
  CsrFiller filler(rows);
  for (const CountedLines& piece : pieces)
    for (Index r = 0; r < std::ssize(piece.row_sizes); ++r) filler.count(piece.first_row + r, piece.row_sizes[r]);
  filler.make_room();
  fill([&](Index r, Index c, double value) { filler.put(r, c, value); });
  band.value = filler.finish(cols);
  return band;
}

}  // namespace hoplop::io
