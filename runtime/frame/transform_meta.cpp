#include "runtime/frame/transform_meta.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/dictionary.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/numbers.hpp"

namespace hoplop::kernels {
namespace {

using Coding = ColumnPlan::Coding;

[[noreturn]] void fail_entry(std::string_view entry, Index c, std::string_view form) {
  throw Error("column {} of the metadata holds {}, but the spec needs {} there: was it made with another spec?", c + 1,
              in_quotes(entry), form);
}

}  // namespace

FrameColumn write_codes(const ColumnPlan& plan, const ColumnCodes& codes) {
  const Index count = plan.coding == Coding::Hash ? 1 : std::max(std::ssize(codes.texts), std::ssize(codes.limits) - 1);
  FrameColumn column(ColumnType::String, count);
  TextArena& arena = column.mutable_arena();
  column.notes = {plan.coding == Coding::Recode || plan.coding == Coding::Bin ? count : -1, codes.replacement};
  if (plan.coding == Coding::Hash) column.cells[0] = arena.put(std::to_string(plan.buckets));
  for (Index i = 0; i < count && plan.coding == Coding::Bin; ++i)
    column.cells[i] = arena.put(to_text(codes.limits[i]).append(meta_separator).append(to_text(codes.limits[i + 1])));
  std::string entry;
  for (Index row = 0; const Index i : java_map_order(codes.texts))
    column.cells[row++] =
        arena.put(entry.assign(codes.texts[i].text()).append(meta_separator).append(std::to_string(i + 1)));
  return column;
}

Frame metadata_frame(std::vector<FrameColumn> columns, std::vector<std::string> names) {
  Index rows = 0;
  for (const FrameColumn& column : columns) rows = std::max(rows, column.cells.size());
  check_frame_size(rows, std::ssize(columns));
  // The columns without entries, which may be thousands, share their cells.
  Buffer<FrameCell> unused(rows);
  std::ranges::fill(unused, FrameCell::missing());
  for (FrameColumn& column : columns) {
    if (column.cells.size() == rows) continue;
    const Buffer<FrameCell> entries = std::exchange(column.cells, unused);
    if (!entries.empty()) std::ranges::copy(entries, column.mutable_cells());
  }
  return {rows, std::move(columns), std::move(names)};
}

ColumnCodes read_codes(const ColumnPlan& plan, const Frame& meta, Index c) {
  ColumnCodes codes;
  if (plan.coding != Coding::Recode && plan.coding != Coding::Bin && plan.impute == ColumnPlan::Impute::No)
    return codes;
  if (c >= meta.cols()) throw Error("the metadata has {} columns, but the spec needs column {}", meta.cols(), c + 1);
  const FrameColumn& column = meta.columns[c];
  if (plan.impute != ColumnPlan::Impute::No)
    codes.replacement = column.notes.replacement.empty() ? plan.constant : column.notes.replacement;
  CellSpeller spell;
  for (Index r = 0; r < meta.rows() && (plan.coding == Coding::Recode || plan.coding == Coding::Bin); ++r) {
    const std::string_view entry = spell(column, r);
    if (entry.empty()) continue;
    const std::size_t mark = entry.rfind(meta_separator);
    const std::string_view before = entry.substr(0, mark);
    const std::string_view after = mark == entry.npos ? "" : entry.substr(mark + meta_separator.size());
    if (plan.coding == Coding::Bin) {
      const auto low = parse_double(before), high = parse_double(after);
      if (!low || !high) fail_entry(entry, c, "LOW·HIGH");
      if (codes.limits.empty()) codes.limits.push_back(*low);
      if (*high < codes.limits.back()) fail_entry(entry, c, "bins in ascending order");
      codes.limits.push_back(*high);
      continue;
    }
    const Index code = parse_integer(after).value_or(0);
    if (code < 1 || code > std::max(meta.rows(), std::min<Index>(column.notes.distinct, 1 << 26)))
      fail_entry(entry, c, "TEXT·CODE");
    if (code > std::ssize(codes.texts)) codes.texts.resize(code, FrameCell::missing());
    codes.texts[code - 1] = codes.arena.put(before);
  }
  // Learning leaves a count, also of 0, so a column with neither that nor entries was passed through.
  const bool is_empty = codes.texts.empty() && codes.limits.empty();
  if (is_empty && column.notes.distinct != 0 && (plan.coding == Coding::Recode || plan.coding == Coding::Bin) &&
      meta.has_notes())
    throw Error("column {} of the metadata has no codes or bins: was it made with another spec?", c + 1);
  return codes;
}

Index encoded_width(const ColumnPlan& plan, const ColumnCodes& codes) {
  if (!plan.dummy) return 1;
  return plan.coding == Coding::Hash ? plan.buckets : std::max(std::ssize(codes.texts), std::ssize(codes.limits) - 1);
}

}  // namespace hoplop::kernels
