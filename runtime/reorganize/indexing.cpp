#include "runtime/reorganize/indexing.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/parallel.hpp"
#include "runtime/matrix/sparse_draft.hpp"
#include "runtime/reorganize/pieces.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop {
namespace {

Index position_of(const Args& args, std::size_t i, std::string_view line) {
  const bool is_number = args[i].is_number() || (args[i].is_matrix() && args[i].matrix().size() == 1);
  if (is_number && !std::isnan(args.number(i))) return args.integer(i);
  throw Error("a {} index must be a number, but this one is {}", line, is_number ? "NaN" : describe(args[i]));
}

Extent extent_of(Index size, const Args& args, std::size_t i, std::string_view line, Index rows, Index cols) {
  if (!args.has(i) && !args.has(i + 1)) return {0, size};
  const Index from = args.has(i) ? position_of(args, i, line) : 1;
  const Index to = args.has(i + 1) ? position_of(args, i + 1, line) : from;
  if (1 <= from && from <= to && to <= size) return {from - 1, to};
  if (from > to) throw Error("the {} range {}:{} runs backwards", line, from, to);
  const std::string what =
      from == to ? fmt::format("{} {}", line, from) : fmt::format("the {} range {}:{}", line, from, to);
  throw Error("{} is out of bounds: the size is {} x {}{}", what, rows, cols,
              from < 1 ? ", and positions start at 1" : "");
}

}  // namespace

Region region_of(Index rows, Index cols, const Args& args, std::size_t first_bound) {
  return {extent_of(rows, args, first_bound, "row", rows, cols),
          extent_of(cols, args, first_bound + 2, "column", rows, cols)};
}

void check_fit(Region region, Index rows, Index cols) {
  if (rows == region.rows.size() && cols == region.cols.size()) return;
  throw Error("cannot assign a {} x {} value to a {} x {} region: the shapes must be the same", rows, cols,
              region.rows.size(), region.cols.size());
}

namespace kernels {
namespace {

// Reads the rows of a sparse matrix without closing its draft.
class SparseRows {
 public:
  explicit SparseRows(const Matrix& x) : draft_(x.draft()), csr_(draft_ ? nullptr : &x.csr()) {}
  SparseRow operator[](Index r) const { return draft_ ? draft_->row(r) : csr_->row(r); }

 private:
  Ref<SparseDraft> draft_;
  const Csr* csr_;
};

// A row of a few cells costs a whole cache line.
Index row_grain(Region region) { return grain_for(region.cols.size() + 4); }

// A view must be worth the risk of keeping its parent alive, or of making a write to the parent copy it.
bool suits_a_view(const Matrix& x, Region region) {
  constexpr Index least_cells = 4096;
  const Index cells = region.rows.size() * region.cols.size();
  if (cells < least_cells || (region.cols.size() < x.cols() && region.rows.size() > 1)) return false;
  return 2 * cells >= x.buffer().footprint() || !(x.expects_writes() || x.owns_cells());
}

Matrix slice_sparse(const Matrix& x, Region region) {
  const SparseRows rows(x);
  const auto part = [&](Index r) { return rows[region.rows.begin + r].within(region.cols); };
  Csr csr = Csr::build(
      region.rows.size(), x.nonzeros() / x.rows(), [&](Index r) { return part(r).size; },
      [&](Index r, Column* columns, double* values) { copy_piece(part(r), columns, values, -region.cols.begin); });
  return Matrix(region.rows.size(), region.cols.size(), std::move(csr)).in_best_format();
}

// A column costs a cache line for each row, or a search in each sparse row, so some of them pay for a transpose.
const Matrix* transpose_if_it_pays(const Matrix& x, Region region) {
  const bool is_long_column = region.cols.size() == 1 && region.rows.size() >= std::max<Index>(x.rows() / 2, 1024);
  if (!is_long_column || x.cols() < 8 || 12 * static_cast<double>(x.stored_cells()) > memory_budget() / 8)
    return nullptr;
  return x.transpose_for_columns(x.is_dense() ? 4 + x.cols() / 4 : 12, [&] { return transpose(x); });
}

// Dense writes are much the fastest, but pay only once the sparse ones have cost about as much as converting does.
bool should_turn_dense(const Matrix& x, Region region, Index added_nonzeros) {
  constexpr Index always_affordable = Index{1} << 18;
  if (x.size() <= always_affordable) return true;
  if (!Matrix::prefers_sparse(x.rows(), x.cols(), static_cast<double>(x.nonzeros() + added_nonzeros))) return true;
  // A write to most rows costs as much as zeroing a hundred dense columns, and others are likely to follow it.
  const bool fills_columns = x.cols() <= 128 && 2 * std::min(region.rows.size(), added_nonzeros) > x.rows();
  const Ref<SparseDraft> draft = x.draft();
  return (fills_columns || (draft && draft->effort() > x.size())) &&
         8 * static_cast<double>(x.size()) < memory_budget() / 16;
}

Matrix rebuild_with(const Matrix& x, Region region, const Csr& patch) {
  const Csr& old = x.csr();
  const auto for_each_piece = [&](Index r, const auto& visit) {
    if (r < region.rows.begin || r >= region.rows.end) return visit(old.row(r), 0);
    visit(old.row(r).within({0, region.cols.begin}), 0);
    visit(patch.row(r - region.rows.begin), region.cols.begin);
    visit(old.row(r).within({region.cols.end, x.cols()}), 0);
  };
  return {x.rows(), x.cols(), join_pieces(x.rows(), old.nonzeros() + patch.nonzeros(), for_each_piece)};
}

Matrix assign_sparse(Matrix x, Region region, const Csr& patch) {
  const Index rows = x.rows(), cols = x.cols();
  const bool is_large = 4 * (patch.rows() + patch.nonzeros()) > rows + x.nonzeros();
  if (is_large && !x.expects_writes()) {
    Matrix result = rebuild_with(x, region, patch);
    result.expect_writes();
    return result;
  }
  Ref<SparseDraft> draft = std::move(x).into_draft();
  for (Index r = 0; r < patch.rows(); ++r) draft->write(region.rows.begin + r, region.cols, patch.row(r));
  return {rows, cols, std::move(draft)};
}

Matrix assign_sparse_cell(Matrix x, Region region, double value) {
  const Index rows = x.rows(), cols = x.cols();
  const Column first = 0;
  Ref<SparseDraft> draft = std::move(x).into_draft();
  draft->write(region.rows.begin, region.cols, {&first, &value, value != 0});
  return {rows, cols, std::move(draft)};
}

}  // namespace

void copy_region(const Matrix& x, Region region, double* to, Index to_step) {
  const Index width = region.cols.size(), from_step = x.cols();
  if (x.is_sparse()) {
    const SparseRows rows(x);
    return parallel_for(region.rows.size(), row_grain(region), [&](Extent part) {
      for (Index r = part.begin; r < part.end; ++r) {
        double* target = to + r * to_step;
        std::fill_n(target, width, 0.0);
        const SparseRow row = rows[region.rows.begin + r].within(region.cols);
        for (Index i = 0; i < row.size; ++i) target[row.columns[i] - region.cols.begin] = row.values[i];
      }
    });
  }
  const double* from = x.row(region.rows.begin) + region.cols.begin;
  if (region.rows.size() == 1 || (width == from_step && width == to_step))
    return copy_cells(from, region.rows.size() * width, to);
  parallel_for(region.rows.size(), row_grain(region), [=](Extent part) {
    copy_runs(
        part, width, [=](Index r) { return from + r * from_step; }, to, to_step);
  });
}

Matrix slice(const Matrix& x, Region region) {
  const Index rows = region.rows.size(), cols = region.cols.size();
  if (!x.writes_through()) {
    if (region == Region::all_of(x)) return x;
    if (const Matrix* flipped = transpose_if_it_pays(x, region))
      return transpose(slice(Matrix(*flipped), {region.cols, region.rows}));  // A second owner allows a view.
    if (x.is_sparse() && Matrix::prefers_sparse(rows, cols, 0)) return slice_sparse(x, region);
    if (x.is_dense() && suits_a_view(x, region)) {
      const Index first = region.rows.begin * x.cols() + region.cols.begin;
      return {rows, cols, x.buffer().slice({first, first + rows * cols})};
    }
  }
  Buffer<double> cells(rows * cols);
  copy_region(x, region, cells.data(), cols);
  return {rows, cols, std::move(cells)};
}

Matrix assign(Matrix x, Region region, const Matrix& value) {
  check_fit(region, value.rows(), value.cols());
  if (value.size() == 1) return assign(std::move(x), region, value.at(0, 0));
  if (value.size() == 0) return x;
  if (region == Region::all_of(x) && !x.writes_through() && !value.writes_through()) return value;
  if (x.is_sparse() && !should_turn_dense(x, region, value.nonzeros()))
    return assign_sparse(std::move(x), region, value.sparse().csr());
  double* cells = x.mutable_cells();
  copy_region(value, Region::all_of(value), cells + region.rows.begin * x.cols() + region.cols.begin, x.cols());
  return x;
}

Matrix assign(Matrix x, Region region, double value) {
  const Index rows = region.rows.size(), cols = region.cols.size();
  if (rows * cols == 0) return x;
  if (x.is_sparse() && !should_turn_dense(x, region, value != 0 ? rows * cols : 0)) {
    if (rows * cols == 1) return assign_sparse_cell(std::move(x), region, value);
    return assign_sparse(std::move(x), region,
                         value == 0 ? Csr::empty(rows) : Matrix::filled(rows, cols, value).sparse().csr());
  }
  double* first = x.mutable_cells() + region.rows.begin * x.cols() + region.cols.begin;
  parallel_for(rows, row_grain(region), [=, step = x.cols()](Extent part) {
    for (Index r = part.begin; r < part.end; ++r) std::fill_n(first + r * step, cols, value);
  });
  return x;
}

}  // namespace kernels
}  // namespace hoplop
