#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/frame/cell.hpp"
#include "runtime/text/matrix_text.hpp"
#include "runtime/value/value.hpp"

namespace hoplop {

// The numeric types come first, each wider than the one before.
enum class ColumnType : std::uint8_t { Boolean, Int32, Int64, Fp32, Fp64, Character, Hash32, Hash64, String };

// What a type's cells hold. Booleans are the integers 0 and 1.
constexpr bool holds_integers(ColumnType type) { return type <= ColumnType::Int64; }
constexpr bool holds_reals(ColumnType type) { return type == ColumnType::Fp32 || type == ColumnType::Fp64; }
constexpr bool holds_text(ColumnType type) { return type > ColumnType::Fp64; }

// "INT64".
std::string_view name_of(ColumnType type);
// Takes any case, and "int" and "double". Throws for an unknown name.
ColumnType column_type_named(std::string_view name);

// What the transform functions remember about a column outside its cells.
struct ColumnNotes {
  Index distinct = -1;      // The number of codes or bins, if known.
  std::string replacement;  // For missing cells; empty for none.

  bool is_blank() const { return distinct <= 0 && replacement.empty(); }
};

// Copies share their cells until one of them is written.
struct FrameColumn {
  FrameColumn() = default;
  // The cells are uninitialized.
  FrameColumn(ColumnType column_type, Index rows) : type(column_type), cells(rows) {}

  // Each copies first if it must. Call them outside the loop.
  FrameCell* mutable_cells();
  TextArena& mutable_arena();

  ColumnType type = ColumnType::String;
  // The type was chosen to fit the values, so it widens to fit others, and FP32 cells keep all their digits.
  bool inferred = false;
  Buffer<FrameCell> cells;
  Ref<TextArena> arena;  // May be null if no cell needs one.
  ColumnNotes notes;
};

struct Frame;

// The rows of a frame that are not in this process's memory, such as those spread over ranks.
class RemoteRows : public Object {
 public:
  virtual Frame fetch() const = 0;
};

// A table of typed columns, as a value.
struct Frame final : Object {
  static constexpr Kind kind = Kind::Frame;

  Frame() = default;
  Frame(Index row_count, std::vector<FrameColumn> all_columns, std::vector<std::string> labels = {})
      : columns(std::move(all_columns)), names(std::move(labels)), rows_(row_count) {}

  static Frame uninitialized(Index rows, std::span<const ColumnType> types);

  // Makes the columns of text keep these arenas, into which their cells were put.
  void keep_texts(std::span<const TextArena> arenas);

  Index rows() const { return rows_; }
  Index cols() const { return static_cast<Index>(columns.size()); }
  // For messages: "3 x 4".
  std::string shape() const;
  std::string name(Index c) const;
  bool has_notes() const;

  std::vector<FrameColumn> columns;
  std::vector<std::string> names;  // One for each column, or none: they are then C1, C2, ...

  // If this is set, the frame knows only its size. Kernels and lists never see such a frame.
  Ref<RemoteRows> remote;

 private:
  Index rows_ = 0;
};

inline bool is_remote_frame(const Value& value) { return value.kind() == Kind::Frame && value.as<Frame>().remote; }

// Brings the rows of a remote frame here, and leaves any other value alone.
inline void make_frame_local(Value& value) {
  if (is_remote_frame(value)) value = value.as<Frame>().remote->fetch();
}

// Calls `body(c)` for each column, in parallel if the frame is large. The leftmost failure is the one thrown.
void for_each_column(const Frame& frame, FunctionRef<void(Index)> body);

// Throws unless a frame of this size can fit in memory. Its columns are allocated one by one, so none of them would.
void check_frame_size(Index rows, Index cols);

// What print and toString show. Every line ends in the line separator.
std::string frame_to_text(const Frame& frame, const TextOptions& options);

}  // namespace hoplop
