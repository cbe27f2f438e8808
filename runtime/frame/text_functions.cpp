#include "runtime/frame/text_functions.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/dictionary.hpp"
#include "runtime/frame/lambda.hpp"
#include "runtime/frame/repair.hpp"
#include "runtime/frame/transform_spec.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/unicode.hpp"

namespace hoplop::kernels {
namespace {

java::Value text_of(const FrameColumn& column, Index r) {
  if (column.cells[r].is_missing()) return {};
  return std::string(CellSpeller()(column, r));
}

FrameCell cell_of(const java::Value& value, TextArena& arena) {
  if (const auto* text = std::get_if<std::string>(&value)) return arena.put(*text);
  return std::holds_alternative<std::monostate>(value) ? FrameCell::missing() : arena.put(java::to_string(value));
}

// A frame of text whose `lines` rows or columns are each filled by `fill(result, line, arena)`.
Frame fill_lines(Index rows, Index cols, Index lines, FunctionRef<void(Frame&, Index, TextArena&)> fill) {
  check_frame_size(rows, cols);
  Frame result = Frame::uninitialized(rows, std::vector(cols, ColumnType::String));
  const Index per_task = grain_for(16 * (rows * cols / std::max<Index>(lines, 1)));
  std::vector<TextArena> arenas(ceil_div(lines, per_task));
  io::parallel_each_in_order(std::ssize(arenas), [&](Index task) {
    for (Index line = task * per_task; line < std::min(lines, (task + 1) * per_task); ++line)
      fill(result, line, arenas[task]);
  });
  result.keep_texts(arenas);
  return result;
}

Frame map_cells(const Frame& frame, const java::Lambda& lambda) {
  return fill_lines(frame.rows(), frame.cols(), frame.rows(), [&](Frame& result, Index r, TextArena& arena) {
    for (Index c = 0; c < frame.cols(); ++c) {
      const java::Value text = text_of(frame.columns[c], r);
      result.columns[c].cells[r] =
          frame.columns[c].cells[r].is_missing() ? FrameCell::missing() : cell_of(lambda({&text, 1}), arena);
    }
  });
}

Frame map_lines(const Frame& frame, const java::Lambda& lambda, bool of_rows) {
  const Index length = of_rows ? frame.cols() : frame.rows();
  return fill_lines(frame.rows(), frame.cols(), of_rows ? frame.rows() : frame.cols(),
                    [&](Frame& result, Index line, TextArena& arena) {
                      java::Array cells;
                      for (Index i = 0; i < length; ++i)
                        cells.items.push_back(text_of(frame.columns[of_rows ? i : line], of_rows ? line : i));
                      const java::Value argument = std::move(cells);
                      const java::Value value = lambda({&argument, 1});
                      const auto* array = std::get_if<java::Array>(&value);
                      if (!array || std::ssize(array->items) > length)
                        throw Error("with a margin it must give an array of up to {} texts", length);
                      for (Index i = 0; i < length; ++i)
                        result.columns[of_rows ? i : line].cells[of_rows ? line : i] =
                            i < std::ssize(array->items) ? cell_of(array->items[i], arena) : FrameCell::missing();
                    });
}

Frame map_pairs(const Frame& frame, const java::Lambda& lambda) {
  if (frame.cols() == 0) throw Error("the frame has no column");
  const FrameColumn& column = frame.columns[0];
  return fill_lines(frame.rows(), frame.rows(), frame.rows(), [&](Frame& result, Index j, TextArena& arena) {
    for (Index i = 0; i < frame.rows(); ++i) {
      const bool applies = i < j && !column.cells[i].is_missing() && !column.cells[j].is_missing();
      result.columns[j].cells[i] =
          applies ? cell_of(lambda(std::array{text_of(column, i), text_of(column, j)}), arena) : arena.put("0.0");
    }
  });
}

struct Token {
  Index row;
  FrameCell text;
  Index number;  // Its position, or how often it occurs.
};

void add_positions(std::string_view text, Index row, Index most, TextArena& arena, std::vector<Token>& tokens) {
  const char* counted = text.data();
  Index position = 1;
  for (const std::string_view word : words_of(text)) {
    if (most-- <= 0) break;
    position += static_cast<Index>(utf16_length({std::exchange(counted, word.data()), word.data()}));
    tokens.push_back({row, arena.put(word), position});
  }
}

void add_counts(std::string_view text, Index row, Index most, TextArena& arena, std::vector<Token>& tokens) {
  CellDictionary words(true);
  std::vector<Index> counts;
  for (const std::string_view word : words_of(text)) {
    const Index number = words.add(arena.put(word));
    counts.resize(words.size());
    ++counts[number];
  }
  for (const Index i : java_map_order(words.cells()))
    if (most-- > 0) tokens.push_back({row, words.cells()[i], counts[i]});
}

std::u16string distinct_characters(std::string_view text) {
  std::u16string units = to_utf16(text);
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

}  // namespace

Frame map_frame(const Frame& frame, std::string_view text, Index margin) {
  if (margin < 0 || margin > 2) throw Error("the margin of map must be 0, 1 or 2, but it is {}", margin);
  try {
    if (std::optional<Frame> repaired = call_repair_method(frame, text)) return std::move(*repaired);
    const java::Lambda lambda(text);
    if (lambda.parameter_count() == 2) return map_pairs(frame, lambda);
    return margin == 0 ? map_cells(frame, lambda) : map_lines(frame, lambda, margin == 1);
  } catch (const Error& fault) {
    throw Error("map cannot apply \"{}\": {}", text.substr(0, 400), fault.what());
  }
}

Frame tokenize(const Frame& frame, std::string_view spec_text, Index most_tokens) {
  const SpecObject spec = SpecObject::parse(spec_text);
  const bool counts = spec.text("out") == "count";
  if (spec.text("algo") != "split" || (!counts && spec.text("out") != "position") ||
      spec.text("format_wide") == "true" ||
      (!spec["algo_params"].is_none() && !SpecObject(spec["algo_params"]).list().entries.empty()))
    throw Error(
        R"(tokenize supports "algo": "split" without parameters, and "out": "position" or "count" in the long format)");
  const FrameColumn& texts = frame.columns[spec_count(spec["tokenize_col"], frame.cols(), "tokenize_col") - 1];
  std::vector<Index> id_columns;
  for (const Value& id : spec.items("id_cols"))
    id_columns.push_back(spec_count(id, frame.cols(), "an entry of id_cols") - 1);

  constexpr Index rows_per_task = 512;
  std::vector<std::vector<Token>> parts(ceil_div(frame.rows(), rows_per_task));
  std::vector<TextArena> arenas(parts.size());
  parallel_each(std::ssize(parts), [&](Index task) {
    CellSpeller spell;
    for (Index r = task * rows_per_task; r < std::min(frame.rows(), (task + 1) * rows_per_task); ++r)
      (counts ? add_counts : add_positions)(spell(texts, r), r, most_tokens, arenas[task], parts[task]);
  });
  std::vector<Index> starts = {0};
  for (const std::vector<Token>& part : parts) starts.push_back(starts.back() + std::ssize(part));
  const Index ids = std::ssize(id_columns);
  std::vector types(ids + 2, ColumnType::String);
  types[ids + counts] = ColumnType::Int64;
  Frame result = Frame::uninitialized(starts.back(), types);
  parallel_each(std::ssize(parts), [&](Index task) {
    for (Index at = starts[task], previous = -1; const Token& token : parts[task]) {
      const bool is_new_row = std::exchange(previous, token.row) != token.row;
      for (Index c = 0; c < ids; ++c) {
        const FrameColumn& id = frame.columns[id_columns[c]];
        result.columns[c].cells[at] = is_new_row
                                          ? convert_cell(id.type, id.cells[token.row], ColumnType::String, arenas[task])
                                          : result.columns[c].cells[at - 1];
      }
      result.columns[ids + counts].cells[at] = FrameCell::of_integer(token.number);
      result.columns[ids + !counts].cells[at++] = token.text;
    }
  });
  result.keep_texts(arenas);
  return result;
}

double jaccard_similarity(std::string_view a, std::string_view b) {
  const std::u16string left = distinct_characters(a), right = distinct_characters(b);
  std::u16string shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return static_cast<double>(shared.size()) / static_cast<double>(left.size() + right.size() - shared.size());
}

double word_error_rate(std::string_view a, std::string_view b) {
  const std::vector<std::string_view> left = words_of(a), right = words_of(b);
  std::vector<std::size_t> distances(right.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const std::string_view word : left) {
    std::size_t diagonal = distances[0]++;
    for (std::size_t j = 1; j <= right.size(); ++j)
      diagonal = std::exchange(distances[j],
                               std::min({distances[j] + 1, distances[j - 1] + 1, diagonal + (word != right[j - 1])}));
  }
  return static_cast<double>(distances.back()) /
         static_cast<double>(std::max({left.size(), right.size(), std::size_t{1}}));
}

}  // namespace hoplop::kernels
