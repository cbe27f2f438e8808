#include "runtime/strip/layout.hpp"

#include <algorithm>

#include "runtime/base/parallel.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::strip {
namespace {

// The cells of one temporary: a handful of them must fit the first-level cache.
constexpr Index strip_cells = 512;
// The cells of one strip of an input, which is read again from the second-level cache.
constexpr Index input_strip_cells = 4096;
constexpr Index band_cols = 4096;
// Rows narrower than this are not worth a loop each, and are made adjacent first.
constexpr Index narrow = 32;

class LayoutBuilder {
 public:
  LayoutBuilder(const Program& program, const Shapes& shapes, std::span<Value> inputs, std::span<const Matrix> targets)
      : program_(program), shapes_(shapes.values), inputs_(inputs), targets_(targets), last_use_(program.values(), -1) {
    layout_.rows = shapes.rows;
    layout_.sinks = program.sinks;
    layout_.results.resize(program.sinks.size());
    layout_.places.reserve(2 * shapes_.size());
    layout_.places.resize(shapes_.size());
    layout_.actions.reserve(program.steps.size());
  }

  std::optional<Layout> build() {
    if (!sparse_inputs_are_welcome()) return std::nullopt;
    for (Sink& sink : layout_.sinks) sink.symmetric = is_symmetric(sink);
    find_last_uses();
    flatten_if_possible();
    choose_cuts();
    place_inputs();
    for (int value = program_.inputs; value < program_.values(); ++value) {
      place_step(value);
      free_scratch_after(value);
    }
    for (Sink& sink : layout_.sinks) {
      if (sink.is == Sink::Is::Aggregate) sink.source = dense(sink.source);
      if (sink.is == Sink::Is::CrossProduct) sink.other = dense(sink.other);
    }
    return std::move(layout_);
  }

 private:
  struct Room {
    Index offset, cells;
    int needed_until;
  };

  bool is_input(int value) const { return value < program_.inputs; }
  bool is_sparse(int value) const {
    return is_input(value) && inputs_[value].is_matrix() && inputs_[value].matrix().is_sparse();
  }
  bool is_sparse_strip(int value) const { return is_sparse(value) && shapes_[value].rows == layout_.rows; }
  Index cols_of(int value) const { return shapes_[value].cols; }

  bool sparse_inputs_are_welcome() const {
    for (const Step& step : program_.steps) {
      const int x = step.operands.front(), y = step.operands.back();
      if (step.is == Step::Is::Product) {
        if (is_sparse(y) || (is_sparse(x) && !inputs_[y].matrix().range().is_finite())) return false;
      } else if (!program_.expects_sparse || step.is == Step::Is::Window) {
        if (std::any_of(step.operands.begin(), step.operands.end(), [&](int v) { return is_sparse(v); })) return false;
      }
    }
    return program_.expects_sparse || std::none_of(program_.sinks.begin(), program_.sinks.end(), [&](const Sink& sink) {
             return is_sparse(sink.is == Sink::Is::CrossProduct ? sink.other : sink.source);
           });
  }

  // Whether `value` is `base` with each row multiplied by a weight.
  bool is_weighted(int value, int base) const {
    if (is_input(value) || is_sparse(base)) return false;
    const Step& step = program_.step(value);
    return step.is == Step::Is::Cell && step.cell == CellOp::Multiply && step.operands[0] == base &&
           cols_of(step.operands[1]) == 1;
  }

  bool is_symmetric(const Sink& sink) const {
    return sink.is == Sink::Is::CrossProduct &&
           (sink.source == sink.other || is_weighted(sink.source, sink.other) || is_weighted(sink.other, sink.source));
  }

  // A window keeps its source in use. Inputs that are read out of step with the strips are never free.
  void find_last_uses() {
    const int end = program_.values();
    for (const Sink& sink : program_.sinks) {
      last_use_[sink.source] = end;
      if (sink.is == Sink::Is::CrossProduct) last_use_[sink.other] = end;
    }
    for (int value = end - 1; value >= program_.inputs; --value) {
      const Step& step = program_.step(value);
      for (std::size_t i = 0; i < step.operands.size(); ++i) {
        int& last = last_use_[step.operands[i]];
        last = std::max(last, step.is == Step::Is::Window || !step.streams(i) ? end : value);
      }
    }
  }

  bool works_cell_by_cell() const {
    return std::all_of(program_.steps.begin(), program_.steps.end(),
                       [](const Step& step) { return step.is == Step::Is::Cell; });
  }

  // Where only cells of one shape meet, rows do not matter, and everything is one long column.
  void flatten_if_possible() {
    const Shape shape = shapes_[program_.sinks[0].source];
    const auto ignores_rows = [](const Sink& sink) {
      return sink.is != Sink::Is::CrossProduct && sink.margin == Margin::All;
    };
    if (!works_cell_by_cell() || !std::all_of(program_.sinks.begin(), program_.sinks.end(), ignores_rows)) return;
    for (int value = 0; value < program_.values(); ++value)
      if (last_use_[value] >= 0 && (is_sparse(value) || !(shapes_[value] == shape || shapes_[value].is_number))) return;
    stored_shape_ = shape;
    layout_.rows = shape.rows * shape.cols;
    for (Shape& each : shapes_)
      if (each == shape) each = {layout_.rows, 1};
  }

  // Whether each column of the result needs only the same column of the operands.
  bool columns_are_independent() const {
    for (int value = program_.inputs; value < program_.values(); ++value) {
      const Step& step = program_.step(value);
      const bool cuts = step.is == Step::Is::Cell || step.is == Step::Is::Outer ||
                        (step.is == Step::Is::Window && is_input(step.operands[0]));
      if (!cuts || cols_of(value) != layout_.cols) return false;
    }
    for (int input = 0; input < program_.inputs; ++input)
      if (is_sparse_strip(input)) return false;
    return std::all_of(program_.sinks.begin(), program_.sinks.end(), [&](const Sink& sink) {
      return sink.is != Sink::Is::CrossProduct && cols_of(sink.source) == layout_.cols;
    });
  }

  Index stored_per_row(int value) const {
    return is_sparse(value) ? inputs_[value].matrix().stored_cells() / std::max<Index>(layout_.rows, 1) + 1
                            : cols_of(value);
  }

  // The cuts follow from the shapes alone, so that the number of threads does not show in the results.
  void choose_cuts() {
    Index work_per_row = 1, widest_read = 1, least_rows = 1, partial_cells = 0;
    for (int value = program_.inputs; value < program_.values(); ++value) {
      const Step& step = program_.step(value);
      const Index read = step.is == Step::Is::Window ? 1 : stored_per_row(step.operands[0]), cols = cols_of(value);
      layout_.cols = std::max(layout_.cols, cols);
      widest_read = std::max(widest_read, read);
      work_per_row +=
          step.is == Step::Is::Product ? read * (1 + cols / 8) : std::max(read, cols) * (1 + info(step.cell).cost / 4);
      if (step.is == Step::Is::Product && cols > 1 && read > most_shallow_terms)
        least_rows = std::max<Index>(least_rows, read * cols > 4096 ? 96 : 48);
    }
    for (const Sink& sink : program_.sinks) {
      const bool crosses = sink.is == Sink::Is::CrossProduct;
      const Index read = stored_per_row(sink.source), other = crosses ? cols_of(sink.other) : 1;
      if (!crosses) layout_.cols = std::max(layout_.cols, cols_of(sink.source));
      widest_read = std::max({widest_read, read, other});
      work_per_row += read * (1 + other / 8);
      if (crosses || sink.margin == Margin::Cols) {
        partial_cells += cols_of(sink.source) * other;
        least_rows = std::max<Index>(least_rows, std::min(read, other) == 1 ? 8 : read * other > 4096 ? 192 : 48);
      }
    }
    layout_.band_cols = layout_.cols > 2 * band_cols && columns_are_independent() ? band_cols : layout_.cols;
    if (layout_.is_banded()) {
      work_per_row = work_per_row / ceil_div(layout_.cols, band_cols) + 1;
      partial_cells = std::min(partial_cells, band_cols);
    }
    const Index width = std::max<Index>(layout_.band_cols, 1);
    const Index fitting = program_.steps.size() <= 1 && program_.sinks.size() == 1
                              ? 8 * input_strip_cells / std::max(width, widest_read)
                              : std::min(strip_cells * (width > 1 ? 2 : 1) / width, input_strip_cells / widest_read);
    const Index affordable = std::max<Index>((1 << 16) / width / 6 * 6, width <= 1 << 16 ? 6 : 1);
    layout_.strip_rows = std::max(fitting >= 8 ? fitting / 8 * 8 : fitting, std::min(least_rows, affordable));
    layout_.strip_rows = std::clamp<Index>(layout_.strip_rows, 1, std::max<Index>(layout_.rows, 1));
    const Index worthwhile = (4 * cells_per_task + 32 * partial_cells) / work_per_row;
    layout_.task_rows = round_up(std::max({worthwhile, layout_.rows / 128, Index{1}}), layout_.strip_rows);
  }

  int add_place(const Place& place) {
    layout_.places.push_back(place);
    return static_cast<int>(layout_.places.size()) - 1;
  }

  Panel keep(Matrix helper) { return Panel::of(layout_.helpers.emplace_back(std::move(helper))); }

  void place_inputs() {
    double* numbers = layout_.helpers.emplace_back(Matrix::uninitialized(1, program_.inputs)).mutable_cells();
    for (int input = 0; input < program_.inputs; ++input) {
      Place& place = layout_.places[input];
      if (inputs_[input].is_number()) {
        numbers[input] = inputs_[input].number();
        place = {Place::In::Fixed, {numbers + input, 1, 1, 0, 0}};
      } else if (inputs_[input].is_matrix() && !is_sparse_strip(input)) {
        const Shape shape = shapes_[input];
        const double* cells =
            is_sparse(input) ? keep(inputs_[input].matrix().dense()).data : inputs_[input].matrix().cells();
        place = {Place::In::Matrix, panel_of(cells, shape, shape.cols)};
        if (shape.rows == 1 && layout_.rows != 1) place.panel.row_step = 0;
      }
    }
  }

  static Panel panel_of(const double* cells, Shape shape, Index row_step) {
    return {cells, shape.rows, shape.cols, row_step, shape.cols == 1 ? 0 : 1};
  }

  Place new_scratch(Index cols, int needed_until) {
    const Index width = layout_.is_banded() ? std::min(cols, layout_.band_cols) : cols;
    const Index cells = round_up(layout_.strip_rows * width, 8);
    auto room = std::find_if(rooms_.begin(), rooms_.end(),
                             [&](const Room& r) { return r.needed_until < 0 && r.cells == cells; });
    if (room == rooms_.end()) {
      room = rooms_.insert(room, {layout_.scratch_cells, cells, 0});
      layout_.scratch_cells += cells;
    }
    room->needed_until = needed_until;
    return {Place::In::Scratch, panel_of(nullptr, {layout_.rows, cols}, width), room->offset};
  }

  void free_scratch_after(int value) {
    for (Room& room : rooms_)
      if (room.needed_until <= value) room.needed_until = -1;
  }

  // An input that is read for the last time, cell for cell, no later than this step.
  std::optional<Matrix> take_spare_input(int value) {
    // A cross product that skips zeros or mirrors weighted cells may give up, and then the inputs must be whole.
    if (std::ranges::any_of(layout_.sinks, mirrors_weighted_cells)) return std::nullopt;
    for (int input = 0; input < program_.inputs; ++input)
      if (is_sparse(input)) return std::nullopt;
    const int latest = program_.step(value).is == Step::Is::Cell ? value : value - 1;
    for (int input = 0; input < program_.inputs; ++input) {
      if (!inputs_[input].is_matrix() || !inputs_[input].matrix().owns_cells() || shapes_[input] != shapes_[value] ||
          last_use_[input] < 0 || last_use_[input] > latest)
        continue;
      const Value spare = std::move(inputs_[input]);
      return spare.matrix();
    }
    return std::nullopt;
  }

  Result* store_of(int value) {
    for (std::size_t i = 0; i < program_.sinks.size(); ++i)
      if (program_.sinks[i].is == Sink::Is::Store && program_.sinks[i].source == value) return &layout_.results[i];
    return nullptr;
  }

  // A step writes straight into the matrix that stores it.
  void place_target(int value) {
    Result* store = store_of(value);
    if (!store) {
      layout_.places[value] = new_scratch(cols_of(value), last_use_[value]);
      return;
    }
    const Shape shape = stored_shape_.value_or(shapes_[value]);
    std::optional<Matrix> spare = targets_.empty() ? take_spare_input(value) : targets_[store - layout_.results.data()];
    store->matrix = spare ? std::move(*spare) : Matrix::uninitialized(shape.rows, shape.cols);
    layout_.places[value] = {Place::In::Matrix,
                             panel_of(store->matrix.mutable_cells(), shapes_[value], cols_of(value))};
  }

  // The place of a value as dense cells.
  int dense(int value) {
    if (layout_.places[value].in != Place::In::Sparse) return value;
    for (const Action& action : layout_.actions)
      if (action.does == Action::Does::Expand && action.operands[0] == value) return action.target;
    const int target = add_place(new_scratch(cols_of(value), program_.values()));
    layout_.actions.push_back({.does = Action::Does::Expand, .operands = {value}, .target = target});
    return target;
  }

  // A narrow row vector is repeated for a whole strip beforehand, so that the strip is one run of cells.
  int tiled(int place) {
    const Panel row = layout_.places[place].panel;
    if (row.row_step != 0 || row.cols == 1 || row.cols >= narrow) return place;
    Matrix tile = Matrix::uninitialized(layout_.strip_rows, row.cols);
    double* cells = tile.mutable_cells();
    for (Index r = 0; r < tile.rows(); ++r) std::copy_n(row.data, row.cols, cells + r * row.cols);
    return add_place({Place::In::Fixed, keep(std::move(tile))});
  }

  void place_cell(int value, const Step& step) {
    Action action{.arity = static_cast<std::uint8_t>(step.operands.size()), .target = value};
    std::array<Panel, 3> panels;
    for (std::size_t i = 0; i < action.arity; ++i) {
      action.operands[i] = tiled(dense(step.operands[i]));
      panels[i] = layout_.places[action.operands[i]].panel;
    }
    const std::span<const Panel> in(panels.data(), action.arity);
    action.one_run = !layout_.is_banded() && forms_one_run(in, cols_of(value));
    action.kernel = cell_kernel(step.cell, repeated_operands(in, action.one_run));
    place_target(value);
    layout_.actions.push_back(action);
  }

  void place_product(int value, const Step& step) {
    const Matrix& right = inputs_[step.operands[1]].matrix();
    const int whole = add_place({Place::In::Fixed, keep(step.transposed ? kernels::transpose(right) : right)});
    const Action::Does does = is_sparse(step.operands[0]) ? Action::Does::SparseProduct : Action::Does::Product;
    place_target(value);
    layout_.actions.push_back({.does = does, .arity = 2, .operands = {step.operands[0], whole}, .target = value});
  }

  Place part_of(int place, Index first_row, Extent cols) const {
    Place part = layout_.places[place];
    const Index skipped = first_row * part.panel.row_step + cols.begin;
    part.offset += skipped;
    part.panel = panel_of(part.in == Place::In::Scratch ? nullptr : part.panel.data + skipped,
                          {layout_.rows, cols.size()}, part.panel.row_step);
    return part;
  }

  void add_copy(int from, int to) {
    layout_.actions.push_back({.does = Action::Does::Copy, .operands = {from}, .target = to});
  }

  void place_window(int value, const Step& step) {
    const std::vector<int>& in = step.operands;
    const Index first_row = window_extent(inputs_[in[1]], inputs_[in[2]], shapes_[in[0]].rows)->begin;
    const Place view = part_of(in[0], first_row, *window_extent(inputs_[in[3]], inputs_[in[4]], cols_of(in[0])));
    if (!store_of(value) && (view.panel.cols >= narrow || view.panel.row_step == view.panel.cols)) {
      layout_.places[value] = view;
      return;
    }
    place_target(value);
    add_copy(add_place(view), value);
  }

  void place_bind(int value, const Step& step) {
    place_target(value);
    Index col = 0;
    for (const int operand : step.operands) {
      const int from = dense(operand);
      add_copy(from, add_place(part_of(value, 0, {col, col + cols_of(operand)})));
      col += cols_of(operand);
    }
  }

  void place_step(int value) {
    const Step& step = program_.step(value);
    switch (step.is) {
      case Step::Is::Cell:
      case Step::Is::Outer:
        return place_cell(value, step);
      case Step::Is::Product:
        return place_product(value, step);
      case Step::Is::Window:
        return place_window(value, step);
      case Step::Is::Bind:
        return place_bind(value, step);
      case Step::Is::RowAggregate: {
        const int rows = dense(step.operands[0]);
        place_target(value);
        layout_.actions.push_back(
            {.does = Action::Does::RowAggregate, .how = step.how, .operands = {rows}, .target = value});
      }
    }
  }

  const Program& program_;
  std::vector<Shape> shapes_;
  std::span<Value> inputs_;
  std::span<const Matrix> targets_;
  std::vector<int> last_use_;          // The last value that reads each value.
  std::optional<Shape> stored_shape_;  // The real shape, where the layout has made it one column.
  std::vector<Room> rooms_;
  Layout layout_;
};

}  // namespace

std::optional<Layout> lay_out(const Program& program, const Shapes& shapes, std::span<Value> inputs,
                              std::span<const Matrix> targets) {
  return LayoutBuilder(program, shapes, inputs, targets).build();
}

}  // namespace hoplop::strip
