#include "runtime/strip/sparse_pass.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/base/parallel.hpp"
#include "runtime/cell/bounds.hpp"
#include "runtime/product/sparse_panels.hpp"
#include "runtime/product/sparse_product.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::strip {
namespace {

// Calls `emit(column, from_x, from_y)` for each column that is in either row, in order, with both its values.
// Free of branches that depend on the data.
template <class Emit>
void for_each_in_either(const SparseRow& x, const SparseRow& y, const Emit& emit) {
  const auto value_if = [](bool present, double value) {
    return std::bit_cast<double>(std::bit_cast<std::int64_t>(value) & -std::int64_t{present});
  };
  Index i = 0, j = 0;
  while (i < x.size && j < y.size) {
    const Column a = x.columns[i], b = y.columns[j];
    emit(std::min(a, b), value_if(a <= b, x.values[i]), value_if(b <= a, y.values[j]));
    i += a <= b;
    j += b <= a;
  }
  for (; i < x.size; ++i) emit(x.columns[i], x.values[i], 0.0);
  for (; j < y.size; ++j) emit(y.columns[j], 0.0, y.values[j]);
}

// Flags for the columns of one row are cheaper to set and test than a merge is to follow, while they fit the cache.
Index count_in_either(const SparseRow& x, const SparseRow& y, Index cols) {
  constexpr Index most_flags = Index{1} << 18;
  Index size = 0;
  if (cols > most_flags) {
    for_each_in_either(x, y, [&](Column, double, double) { ++size; });
    return size;
  }
  static thread_local std::vector<std::uint8_t> storage(most_flags);
  std::uint8_t* flags = storage.data();
  for (Index i = 0; i < x.size; ++i) flags[x.columns[i]] = 1;
  for (Index j = 0; j < y.size; ++j) size += flags[y.columns[j]];
  for (Index i = 0; i < x.size; ++i) flags[x.columns[i]] = 0;
  return x.size + y.size - size;
}

bool same_pattern(const Csr& x, const Csr& y) {
  return x.columns.data() == y.columns.data() && x.starts.data() == y.starts.data();
}

// Both matrices on one pattern, the places where either has a non-zero. Unlike a Matrix, they then store zeros.
std::pair<Csr, Csr> on_common_pattern(const Csr& x, const Csr& y, Index cols) {
  if (same_pattern(x, y)) return {x, y};
  const Index per_row = 2 * (x.nonzeros() + y.nonzeros()) / std::max<Index>(x.rows(), 1);
  const auto count = [&](Index r) { return count_in_either(x.row(r), y.row(r), cols); };
  Csr left = Csr::build(x.rows(), per_row, count, [](Index, Column*, double*) {});
  Buffer<double> right(left.nonzeros());
  parallel_for(x.rows(), grain_for(per_row + 4), [&](Extent rows) {
    Index at = left.starts[rows.begin];
    for (Index r = rows.begin; r < rows.end; ++r)
      for_each_in_either(x.row(r), y.row(r), [&](Column c, double from_x, double from_y) {
        left.columns[at] = c;
        left.values[at] = from_x;
        right[at++] = from_y;
      });
  });
  return {left, {left.starts, left.columns, right}};
}

void look_up_sparse(const SparseRow& places, const SparseRow& x, double* out) {
  std::fill_n(out, places.size, 0.0);
  for (Index i = 0, j = 0; i < places.size && j < x.size;) {
    const Column wanted = places.columns[i], stored = x.columns[j];
    out[i] = wanted == stored ? x.values[j] : 0.0;
    i += wanted <= stored;
    j += stored <= wanted;
  }
}

// The cells of every input at the places of a pattern become one long column each. On those the program is an
// ordinary dense one.
class SparsePass {
 public:
  SparsePass(const Program& program, const Shapes& shapes, std::span<const Value> inputs)
      : program_(program),
        shapes_(shapes),
        inputs_(inputs),
        shape_(shapes.values[program.sinks[0].source]),
        columns_(program.inputs) {}

  std::optional<std::vector<Result>> run() {
    if (!std::all_of(program_.steps.begin(), program_.steps.end(), [&](const Step& step) { return suits(step); }) ||
        !std::all_of(program_.sinks.begin(), program_.sinks.end(), [&](const Sink& sink) { return suits(sink); }) ||
        !choose_pattern())
      return std::nullopt;
    const Program on_columns = gather();
    std::vector<Result> results = strip::run(on_columns, columns_).value();
    for (std::size_t i = 0; i < results.size(); ++i) add_background(program_.sinks[i], backgrounds_[i], results[i]);
    return results;
  }

 private:
  bool is_sparse(int value) const {
    return value < program_.inputs && inputs_[value].is_matrix() && inputs_[value].matrix().is_sparse();
  }

  const Matrix& matrix(int input) const { return inputs_[input].matrix(); }

  bool suits(const Step& step) const {
    if (shapes_.values[program_.inputs + (&step - program_.steps.data())] != shape_) return false;
    if (step.is != Step::Is::Product) return step.is == Step::Is::Cell || step.is == Step::Is::Outer;
    const int u = step.operands[0], v = step.operands[1];
    if (is_sparse(u) && is_sparse(v) && matrix(u).range().is_finite() && matrix(v).range().is_finite()) return true;
    return u < program_.inputs && (!(is_sparse(u) || is_sparse(v)) || matrix(u).cols() <= most_sampled_rank);
  }

  bool suits(const Sink& sink) const {
    return sink.source >= program_.inputs &&
           (sink.is == Sink::Is::Store || (sink.is == Sink::Is::Aggregate && sink.margin == Margin::All));
  }

  // The sparsest input outside whose non-zeros the results are known, or else the union of all sparse inputs.
  bool choose_pattern() {
    std::vector<int> sparse;
    for (int i = 0; i < program_.inputs; ++i)
      if (is_sparse(i) && shapes_.values[i] == shape_) sparse.push_back(i);
    std::stable_sort(sparse.begin(), sparse.end(),
                     [&](int a, int b) { return matrix(a).stored_cells() < matrix(b).stored_cells(); });
    for (const int input : sparse) {
      if (!known_outside({&input, 1})) continue;
      pattern_ = matrix(input).csr();
      return true;
    }
    if (sparse.size() < 2 || !known_outside(sparse)) return false;
    pattern_ = matrix(sparse[0]).csr();
    for (std::size_t i = 1; i < sparse.size(); ++i) {
      auto [so_far, next] = on_common_pattern(pattern_, matrix(sparse[i]).csr(), shape_.cols);
      pattern_ = so_far;
      if (i + 1 < sparse.size()) continue;
      columns_[sparse[0]] = Matrix(pattern_.nonzeros(), 1, so_far.values.slice({0, pattern_.nonzeros()}));
      columns_[sparse[i]] = Matrix(pattern_.nonzeros(), 1, next.values.slice({0, pattern_.nonzeros()}));
    }
    pattern_.values = {};
    return true;
  }

  // Tries first without scanning the other matrices, whose ranges often do not matter.
  bool known_outside(std::span<const int> zeros) { return known_outside(zeros, false) || known_outside(zeros, true); }

  bool known_outside(std::span<const int> zeros, bool scan) {
    const auto range_of = [&](int input) {
      return scan && inputs_[input].is_matrix() && matrix(input).size() > 0 ? matrix(input).range() : any_cell;
    };
    std::vector<Range> ranges;
    for (int i = 0; i < program_.inputs; ++i) {
      if (std::find(zeros.begin(), zeros.end(), i) != zeros.end())
        ranges.push_back(Range::of(0));
      else if (inputs_[i].is_number())
        ranges.push_back(Range::of(inputs_[i].number()));
      else
        ranges.push_back(range_of(i));
    }
    for (const Step& step : program_.steps) {
      std::array<Range, 3> in;
      for (std::size_t i = 0; i < step.operands.size(); ++i)
        in[i] = step.is == Step::Is::Product ? range_of(step.operands[i]) : ranges[step.operands[i]];
      ranges.push_back(step.is == Step::Is::Product ? bound_product(in[0], in[1], matrix(step.operands[0]).cols())
                                                    : bound(step.cell, {in.data(), step.operands.size()}));
    }
    backgrounds_.clear();
    for (const Sink& sink : program_.sinks) {
      const Range& range = ranges[sink.source];
      if (!(sink.is == Sink::Is::Store ? is_zero(range) : is_point(range))) return false;
      backgrounds_.push_back(range.has_nan ? not_a_number : range.min);
    }
    return true;
  }

  // A column with one cell for each place of the pattern, filled by `fill(rows, column)`.
  template <class Fill>
  Matrix new_column(Index cost, const Fill& fill) const {
    Matrix column = Matrix::uninitialized(pattern_.nonzeros(), 1);
    double* cells = column.mutable_cells();
    const Index per_row = pattern_.nonzeros() / std::max<Index>(shape_.rows, 1) + 1;
    parallel_for(shape_.rows, grain_for(cost * per_row), [&](Extent rows) { fill(rows, cells); });
    return column;
  }

  Matrix look_up(const Matrix& x) const {
    if (x.is_sparse() && same_pattern(x.csr(), pattern_) && Shape{x.rows(), x.cols()} == shape_)
      return {pattern_.nonzeros(), 1, x.csr().values.slice({0, pattern_.nonzeros()})};
    if (x.is_sparse() && Shape{x.rows(), x.cols()} == shape_)
      return new_column(4, [&](Extent rows, double* out) {
        for (Index r = rows.begin; r < rows.end; ++r)
          look_up_sparse(pattern_.row(r), x.csr().row(r), out + pattern_.starts[r]);
      });
    const Matrix dense = x.dense();
    return new_column(2, [&, cells = Panel::repeating(dense)](Extent rows, double* out) {
      for (Index r = rows.begin; r < rows.end; ++r)
        for (Index i = pattern_.starts[r], end = pattern_.starts[r + 1]; i < end; ++i)
          out[i] = cells.row(r)[pattern_.columns[i] * cells.col_step];
    });
  }

  Matrix sample(const Step& product) const {
    if (const Matrix& left = matrix(product.operands[0]); left.cols() > most_sampled_rank && left.is_sparse()) {
      const Matrix& given = matrix(product.operands[1]);
      const Matrix right = product.transposed ? kernels::transpose(given).sparse() : given;
      return new_column(
          16, [&](Extent rows, double* out) { kernels::sample_sparse_product(pattern_, rows, left, right, out); });
    }
    const Matrix u = matrix(product.operands[0]).dense(), right = matrix(product.operands[1]).dense();
    const Matrix v = product.transposed ? right : kernels::transpose(right);
    return new_column(u.cols() / 2 + 2, [&](Extent rows, double* out) {
      sample_product(pattern_, rows, Panel::of(u), Panel::of(v), out);
    });
  }

  // Fills in the columns and gives the program for them, in which each product is one more input.
  Program gather() {
    std::vector<int> renamed(program_.values());
    for (int value = 0; value < program_.values(); ++value) {
      renamed[value] = value;
      if (value < program_.inputs || program_.step(value).is != Step::Is::Product) continue;
      renamed[value] = static_cast<int>(columns_.size());
      columns_.emplace_back(sample(program_.step(value)));
    }
    Program result{.inputs = static_cast<int>(columns_.size()), .sinks = program_.sinks};
    for (int value = program_.inputs; value < program_.values(); ++value) {
      Step step = program_.step(value);
      if (step.is == Step::Is::Product) continue;
      step.is = Step::Is::Cell;  // Outer operands are looked up like any vector.
      for (int& operand : step.operands) {
        if (operand < program_.inputs && columns_[operand].is_none())
          columns_[operand] = inputs_[operand].is_number() ? inputs_[operand] : look_up(matrix(operand));
        operand = renamed[operand];
      }
      renamed[value] = result.add(std::move(step));
    }
    for (Sink& sink : result.sinks) {
      sink.source = renamed[sink.source];
      if (sink.source < result.inputs) sink.source = result.add({.operands = {sink.source}});
    }
    return result;
  }

  void add_background(const Sink& sink, double background, Result& result) const {
    if (sink.is == Sink::Is::Aggregate) {
      const auto others = static_cast<double>(shape_.rows * shape_.cols - pattern_.nonzeros());
      return result.tallies[0].merge(sink.how, Tally::repeating(sink.how, background, others));
    }
    Csr csr{pattern_.starts, pattern_.columns, result.matrix.buffer()};
    csr.drop_zeros();
    result.matrix = Matrix(shape_.rows, shape_.cols, std::move(csr)).in_best_format();
  }

  const Program& program_;
  const Shapes& shapes_;
  std::span<const Value> inputs_;
  Shape shape_;
  std::vector<Value> columns_;  // The inputs at the places of the pattern.
  Csr pattern_;
  std::vector<double> backgrounds_;  // What each sink gets outside the pattern.
};

}  // namespace

std::optional<std::vector<Result>> run_on_nonzeros(const Program& program, const Shapes& shapes,
                                                   std::span<const Value> inputs) {
  if (std::none_of(inputs.begin(), inputs.end(),
                   [](const Value& x) { return x.is_matrix() && x.matrix().is_sparse(); }))
    return std::nullopt;
  return SparsePass(program, shapes, inputs).run();
}

}  // namespace hoplop::strip
