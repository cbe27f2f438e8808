#include <algorithm>

#include "hops/ops/groups.hpp"
#include "runtime/frame/cast.hpp"
#include "runtime/frame/clean.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/rearrange.hpp"
#include "runtime/frame/text_functions.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

// Without a copy if the script no longer needs it.
Frame take_frame(Args& args, std::size_t i) {
  args.as<Frame>(i);
  return std::move(args.take(i).as_mutable<Frame>());
}

const Value& scalar_argument(const Args& args, std::size_t i) {
  if (!args[i].is_scalar()) args.refuse(i, "a scalar");
  return args[i];
}

std::span<const Value> items_of(const Value& value) {
  return value.kind() == Kind::List ? std::span(value.as<List>().entries) : std::span(&value, 1);
}

Value make_frame(Args& args) {
  const Index rows = args.integer(1), cols = args.integer(2);
  if (rows < 0 || cols < 0) throw Error("a frame cannot be {} x {}: dimensions must not be negative", rows, cols);
  check_frame_size(rows, cols);
  std::vector<ColumnType> types;
  for (const Value& name : items_of(args[3])) {
    if (!name.is_string()) args.refuse(3, "the name of a type, or a list of them");
    types.push_back(column_type_named(name.text()));
  }
  if (types.size() == 1) types.resize(cols, ColumnType{types[0]});
  if (std::ssize(types) != cols)
    throw Error("the frame has {} columns, but the schema has {} types", cols, types.size());
  return kernels::make_frame(items_of(args[0]), rows, types);
}

Value as_frame(Args& args) {
  if (args[0].kind() == Kind::Frame) return args.take(0);
  if (args[0].is_scalar()) return Frame(1, {scalar_as_column(args[0])});
  return kernels::frame_from_matrix(args.matrix(0));
}

Value describe_columns(const Frame& frame, std::string (*describe_column)(const Frame&, Index)) {
  std::vector<std::string> texts;
  for (Index c = 0; c < frame.cols(); ++c) texts.push_back(describe_column(frame, c));
  return kernels::text_row(texts);
}

Value column_names(Args& args) {
  return describe_columns(args.as<Frame>(0), [](const Frame& frame, Index c) { return frame.name(c); });
}

Value column_types(Args& args) {
  if (args[0].is_matrix()) return kernels::text_row(std::vector<std::string>(args.matrix(0).cols(), "FP64"));
  return describe_columns(args.as<Frame>(0),
                          [](const Frame& frame, Index c) { return std::string(name_of(frame.columns[c].type)); });
}

Value slice(Args& args) {
  const Frame& frame = args.as<Frame>(0);
  return kernels::slice(frame, region_of(frame.rows(), frame.cols(), args, 1));
}

Value assign(Args& args) {
  const Region region = region_of(args.as<Frame>(0).rows(), args.as<Frame>(0).cols(), args, 2);
  if (!args[1].is_scalar() && args[1].kind() != Kind::Frame)
    throw Error("a frame or a scalar must be assigned to cells of a frame, but this is {}", describe(args[1]));
  Value target = args.take(0);
  std::vector<FrameColumn>& columns = target.as_mutable<Frame>().columns;
  if (args[1].is_scalar()) {
    const FrameColumn cell = scalar_as_column(args[1]);
    for (Index c = region.cols.begin; c < region.cols.end; ++c)
      for (Index r = region.rows.begin; r < region.rows.end; ++r) kernels::assign(columns[c], r, cell);
    return target;
  }
  const Frame& values = args.as<Frame>(1);
  check_fit(region, values.rows(), values.cols());
  for (Index c = 0; c < values.cols(); ++c)
    kernels::assign(columns[region.cols.begin + c], region.rows.begin, values.columns[c]);
  return target;
}

std::vector<const Frame*> frames_from(const Args& args, std::size_t first) {
  std::vector<const Frame*> frames;
  for (std::size_t i = first; i < args.size(); ++i)
    if (args.has(i)) frames.push_back(&args.as<Frame>(i));
  return frames;
}

Value as_scalar(Args& args) {
  const Frame& frame = args.as<Frame>(0);
  if (frame.rows() != 1 || frame.cols() != 1)
    throw Error("as.scalar needs a 1 x 1 frame, but this one is {}", frame.shape());
  return cell_as_scalar(frame.columns[0].type, frame.columns[0].cells[0]);
}

Value to_string(Args& args) {
  const auto decimal = static_cast<int>(std::clamp<Index>(args.integer(3), -1, 1100));
  return frame_to_text(args.as<Frame>(0),
                       {args.integer(1), args.integer(2), decimal, false, args.text(5), args.text(6)});
}

template <CellOp comparison>
Value compare(Args& args) {
  if (args[1].kind() != Kind::Frame)
    throw Error("a frame can only be compared with a frame, but this is {}", describe(args[1]));
  return kernels::compare(comparison, args.as<Frame>(0), args.as<Frame>(1));
}

Value replace(Args& args) {
  return kernels::replace(take_frame(args, 0), scalar_argument(args, 1), scalar_argument(args, 2));
}

std::vector<Index> kept_lines(const Args& args, bool of_rows) {
  const Frame& frame = args.as<Frame>(0);
  if (!args.has(2)) return of_rows ? kernels::occupied_rows(frame) : kernels::occupied_columns(frame);
  if (!args.matrix(2).is_vector() || args.matrix(2).size() != (of_rows ? frame.rows() : frame.cols()))
    args.refuse(
        2, fmt::format("a vector with a cell for each {} of the {} frame", of_rows ? "row" : "column", frame.shape()));
  const Buffer<Index> selected = kernels::occupied_cells(args.matrix(2));
  return {selected.begin(), selected.end()};
}

Value remove_empty(Args& args) {
  const Frame& frame = args.as<Frame>(0);
  const bool of_rows = args.text(1) == "rows";
  if (!of_rows && args.text(1) != "cols") args.refuse(1, R"("rows" or "cols")");
  const std::vector<Index> kept = kept_lines(args, of_rows);
  if (!kept.empty() || !args.flag(3))
    return of_rows ? kernels::pick_rows(frame, kept) : kernels::pick_columns(frame, kept);
  std::vector types(of_rows ? frame.cols() : 1, ColumnType::String);
  if (of_rows) std::ranges::transform(frame.columns, types.begin(), &FrameColumn::type);
  Frame nulls = kernels::make_frame(std::vector<Value>{""}, of_rows ? 1 : frame.rows(), types);
  if (of_rows) nulls.names = frame.names;
  return nulls;
}

Value replicate_row(Args& args) {
  Frame frame = take_frame(args, 0);
  const Frame& row = args.as<Frame>(1);
  if (row.rows() != 1 || row.cols() != frame.cols())
    throw Error("the row for a {} frame must be 1 x {}, but it is {}", frame.shape(), frame.cols(), row.shape());
  for (Index c = 0; c < frame.cols() && frame.rows() > 0; ++c) {
    kernels::assign(frame.columns[c], 0, row.columns[c]);
    std::ranges::fill(frame.columns[c].cells, FrameCell{frame.columns[c].cells[0]});
  }
  return frame;
}

constexpr OpDef on_frames(std::string_view name, std::string_view result, Kernel kernel, ShapeRule shape = nullptr) {
  return {.name = name, .signature = result, .shape = shape, .kernel = kernel, .variant_for = Kind::Frame};
}

constexpr OpDef entries[] = {
    {.name = "frame",
     .signature = "(data: any, rows: int, cols: int, schema: any = 'STRING') -> frame",
     .summary = "A frame from one scalar, a list for one row, or a list of all cells row by row.",
     .kernel = make_frame},
    {.name = "as.frame",
     .signature = "(x: any) -> frame",
     .summary = "A scalar or a matrix as a frame, each column in the first type that holds its values.",
     .kernel = as_frame},
    {.name = "colnames",
     .signature = "(F: frame) -> frame",
     .summary = "One row with the names of the columns.",
     .kernel = column_names},
    {.name = "typeof",
     .signature = "(F: frame) -> frame",
     .summary = "One row with the types of the columns.",
     .kernel = column_types},
    {.name = "detectSchema",
     .signature = "(F: frame) -> frame",
     .summary = "One row with the narrowest type for the content of each column.",
     .kernel = [](Args& args) { return Value(kernels::detect_schema(args.as<Frame>(0))); }},
    {.name = "applySchema",
     .signature = "(F: frame, schema: frame) -> frame",
     .summary = "Converts each column to the type that one row of names gives.",
     .kernel = [](Args& args) { return Value(kernels::apply_schema(take_frame(args, 0), args.as<Frame>(1))); }},
    {.name = "dropInvalidType",
     .signature = "(F: frame, schema: frame) -> frame",
     .summary = "Makes the cells missing that do not look like the type named for their column.",
     .kernel = [](Args& args) { return Value(kernels::drop_invalid_type(take_frame(args, 0), args.as<Frame>(1))); }},
    {.name = "valueSwap",
     .signature = "(F: frame, schema: frame) -> frame",
     .summary = "Swaps a cell that does not look like its column's type with another of its row, if both then fit.",
     .kernel = [](Args& args) { return Value(kernels::swap_misplaced(take_frame(args, 0), args.as<Frame>(1))); }},
    {.name = "dropInvalidLength",
     .signature = "(F: frame, lengths: matrix) -> frame",
     .summary = "Makes the cells missing that are longer than their column's limit; -1 is none.",
     .kernel = [](Args& args) { return Value(kernels::drop_invalid_length(take_frame(args, 0), args.matrix(1))); }},
    {.name = "freplicate",
     .signature = "(F: frame, row: frame) -> frame",
     .summary = "Replaces every row by the one given.",
     .kernel = replicate_row},
    {.name = "map",
     .signature = "(F: frame, lambda: string, margin: int = 0) -> frame",
     .summary = "Applies a Java lambda such as \"x -> x.length()\" to each cell, row (margin 1) or column (2).",
     .kernel = [](Args& args) { return Value(kernels::map_frame(args.as<Frame>(0), args.text(1), args.integer(2))); }},
    {.name = "tokenize",
     .signature = "(target: frame, spec: string, max_tokens: int) -> frame",
     .summary = "One row for each word of a column, with its position or its count.",
     .kernel = [](Args& args) { return Value(kernels::tokenize(args.as<Frame>(0), args.text(1), args.integer(2))); }},

    on_frames("nrow", "-> int", [](Args& args) { return Value(args.as<Frame>(0).rows()); }),
    on_frames("ncol", "-> int", [](Args& args) { return Value(args.as<Frame>(0).cols()); }),
    on_frames("length", "-> int",
              [](Args& args) { return Value(args.as<Frame>(0).rows() * args.as<Frame>(0).cols()); }),
    on_frames("[]", "-> frame", slice),
    on_frames("[]=", "-> frame", assign),
    on_frames("cbind", "-> frame",
              [](Args& args) { return Value(kernels::bind_columns(take_frame(args, 0), frames_from(args, 1))); }),
    on_frames("rbind", "-> frame",
              [](Args& args) { return Value(kernels::bind_rows(take_frame(args, 0), frames_from(args, 1))); }),
    on_frames(
        "as.matrix", "-> matrix", [](Args& args) { return Value(kernels::frame_to_matrix(args.as<Frame>(0))); },
        dense_like<0>),
    on_frames("as.scalar", "-> scalar", as_scalar),
    on_frames("toString", "-> string", to_string),
    on_frames("replace", "-> frame", replace),
    on_frames("removeEmpty", "-> frame", remove_empty),
    on_frames("==", "-> frame", compare<CellOp::Equal>),
    on_frames("!=", "-> frame", compare<CellOp::NotEqual>),
    on_frames("<", "-> frame", compare<CellOp::Less>),
    on_frames("<=", "-> frame", compare<CellOp::LessEqual>),
    on_frames(">", "-> frame", compare<CellOp::Greater>),
    on_frames(">=", "-> frame", compare<CellOp::GreaterEqual>),
};

}  // namespace

OpGroup frame_ops() { return {"Frames", entries}; }

}  // namespace hoplop::hops
