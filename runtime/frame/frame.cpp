#include "runtime/frame/frame.hpp"

#include <algorithm>
#include <array>

#include "runtime/base/budget.hpp"
#include "runtime/base/error.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/in_order.hpp"

namespace hoplop {
namespace {

constexpr std::array<std::string_view, 9> type_names = {"BOOLEAN",   "INT32",  "INT64",  "FP32",  "FP64",
                                                        "CHARACTER", "HASH32", "HASH64", "STRING"};

}  // namespace

std::string_view name_of(ColumnType type) { return type_names[static_cast<std::size_t>(type)]; }

ColumnType column_type_named(std::string_view name) {
  for (std::size_t i = 0; i < type_names.size(); ++i)
    if (equals_ignoring_case(name, type_names[i])) return static_cast<ColumnType>(i);
  if (equals_ignoring_case(name, "int")) return ColumnType::Int64;
  if (equals_ignoring_case(name, "double")) return ColumnType::Fp64;
  throw Error("{} is not a column type: use STRING, FP64, FP32, INT64, INT32, BOOLEAN or CHARACTER", in_quotes(name));
}

FrameCell* FrameColumn::mutable_cells() {
  if (cells.is_shared()) {
    Buffer<FrameCell> copy(cells.size());
    std::ranges::copy(cells, copy.begin());
    cells = std::move(copy);
  }
  return cells.data();
}

TextArena& FrameColumn::mutable_arena() {
  if (!arena) arena = Ref<TextArena>::make();
  if (!arena->has_one_owner()) arena = Ref<TextArena>::make(*arena);
  return *arena;
}

void check_frame_size(Index rows, Index cols) {
  constexpr double bytes_per_column = 256;
  const double bytes = static_cast<double>(cols) * (static_cast<double>(rows) * sizeof(FrameCell) + bytes_per_column);
  if (!can_hold(bytes))
    throw Error("out of memory: a frame of {} x {} needs {}, and {} {}", rows, cols, describe_bytes(bytes),
                memory_limit().source, describe_bytes(memory_limit().bytes));
}

Frame Frame::uninitialized(Index rows, std::span<const ColumnType> types) {
  check_frame_size(rows, std::ssize(types));
  Frame frame(rows, {});
  frame.columns.reserve(types.size());
  for (const ColumnType type : types) frame.columns.emplace_back(type, rows);
  return frame;
}

void Frame::keep_texts(std::span<const TextArena> arenas) {
  const auto shared = Ref<TextArena>::make();
  for (const TextArena& arena : arenas) shared->share(arena);
  for (FrameColumn& column : columns)
    if (holds_text(column.type)) column.arena = shared;
}

void for_each_column(const Frame& frame, FunctionRef<void(Index)> body) {
  if (frame.rows() * frame.cols() > cells_per_task / 8) return io::parallel_each_in_order(frame.cols(), body);
  for (Index c = 0; c < frame.cols(); ++c) body(c);
}

std::string Frame::shape() const { return fmt::format("{} x {}", rows(), cols()); }

std::string Frame::name(Index c) const { return names.empty() ? fmt::format("C{}", c + 1) : names[c]; }

bool Frame::has_notes() const {
  return std::ranges::any_of(columns, [](const FrameColumn& column) { return !column.notes.is_blank(); });
}

}  // namespace hoplop
