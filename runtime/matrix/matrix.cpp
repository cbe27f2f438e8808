#include "runtime/matrix/matrix.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/matrix/sparse_draft.hpp"
#include "runtime/matrix/summary.hpp"

namespace hoplop {
namespace {

constexpr Index most_sparse_columns = std::numeric_limits<Column>::max();

// Several threads may read a matrix while one of them closes its draft.
std::mutex draft_mutex;

Buffer<double> copy_of(const Buffer<double>& cells) {
  Buffer<double> copy(cells.size());
  copy_cells(cells.data(), cells.size(), copy.data());
  return copy;
}

Index cell_count(Index rows, Index cols) {
  check_dimensions(rows, cols);
  return rows * cols;
}

}  // namespace

void check_dimensions(Index rows, Index cols) {
  if (rows < 0 || cols < 0) throw Error("a matrix cannot be {} x {}: dimensions must not be negative", rows, cols);
  constexpr Index most = Index{1} << 62;
  Index cells = 0;
  if (__builtin_mul_overflow(rows, cols, &cells) || std::max({cells, rows, cols}) > most)
    throw Error("a matrix cannot be {} x {}: the limit is 2^62 cells", rows, cols);
}

void copy_cells(const double* from, Index count, double* to) {
  parallel_for(count, 4 * cells_per_task, [&](Extent part) {
    std::memcpy(to + part.begin, from + part.begin, static_cast<std::size_t>(part.size()) * sizeof(double));
  });
}

void expand_rows(const Matrix& x, Extent rows, double* to) {
  if (x.is_dense()) return copy_cells(x.row(rows.begin), rows.size() * x.cols(), to);
  std::fill_n(to, rows.size() * x.cols(), 0.0);
  for (Index r = rows.begin; r < rows.end; ++r, to += x.cols()) {
    const SparseRow row = x.csr().row(r);
    for (Index i = 0; i < row.size; ++i) to[row.columns[i]] = row.values[i];
  }
}

Matrix::Body::Body(Index row_count, Index col_count, Storage how) : storage(how), rows(row_count), cols(col_count) {}
Matrix::Body::~Body() { delete transpose.load(std::memory_order_relaxed); }

void Matrix::Body::forget_transpose() {
  column_reads = 0;
  delete transpose.exchange(nullptr);
}

Matrix::Matrix(Index rows, Index cols, Buffer<double> cells) : body_(Ref<Body>::make(rows, cols, Storage::Dense)) {
  body_->cells = std::move(cells);
}

Matrix::Matrix(Index rows, Index cols, Csr csr) : body_(Ref<Body>::make(rows, cols, Storage::Sparse)) {
  check_dimensions(rows, cols);
  if (cols > most_sparse_columns)
    throw Error("a sparse matrix cannot have {} columns: the limit is {}", cols, most_sparse_columns);
  body_->csr = std::move(csr);
}

Matrix::Matrix(Index rows, Index cols, Ref<RemoteCells> remote) : body_(Ref<Body>::make(rows, cols, Storage::Remote)) {
  body_->remote = std::move(remote);
}

Matrix::Matrix(Index rows, Index cols, Ref<SparseDraft> draft) : Matrix(rows, cols, Csr{}) {
  body_->draft = std::move(draft);
  body_->has_draft.store(true, std::memory_order_relaxed);
  expect_writes();
}

Ref<SparseDraft> Matrix::draft() const {
  if (!body_->has_draft.load(std::memory_order_acquire)) return {};
  const std::lock_guard lock(draft_mutex);
  return body_->draft;
}

Ref<SparseDraft> Matrix::into_draft() && {
  const Matrix old = std::move(*this);
  if (old.body_->has_one_owner() && old.body_->draft) return std::move(old.body_->draft);
  return Ref<SparseDraft>::make(old.csr());
}

void Matrix::close_draft() const {
  const std::lock_guard lock(draft_mutex);
  if (!body_->draft) return;
  body_->csr = body_->draft->to_csr();
  body_->draft = {};
  body_->has_draft.store(false, std::memory_order_release);
}

Matrix Matrix::uninitialized(Index rows, Index cols) { return {rows, cols, Buffer<double>(cell_count(rows, cols))}; }

Matrix Matrix::dense_zeros(Index rows, Index cols) {
  return {rows, cols, Buffer<double>::zeros(cell_count(rows, cols))};
}

Matrix Matrix::filled(Index rows, Index cols, double value) {
  if (value == 0) return dense_zeros(rows, cols);
  Buffer<double> cells(cell_count(rows, cols));
  parallel_for(cells.size(), 4 * cells_per_task,
               [&](Extent part) { std::fill_n(&cells[part.begin], part.size(), value); });
  return {rows, cols, std::move(cells)};
}

Matrix Matrix::zeros(Index rows, Index cols) {
  check_dimensions(rows, cols);
  return prefers_sparse(rows, cols, 0) ? Matrix(rows, cols, Csr::empty(rows)) : dense_zeros(rows, cols);
}

// SIMD makes a dense cell several times cheaper than a stored non-zero, and a sparse row has a cost of its own.
// Small matrices are always dense, which keeps them on the fast paths.
bool Matrix::prefers_sparse(Index rows, Index cols, double nonzeros) {
  const double cells = static_cast<double>(rows) * static_cast<double>(cols);
  return cells > 16384 && cols <= most_sparse_columns && 5 * nonzeros + 8 * static_cast<double>(rows) < cells;
}

std::string Matrix::shape() const { return fmt::format("{} x {}", rows(), cols()); }

void Matrix::make_writable() {
  *this = is_dense() ? Matrix(rows(), cols(), copy_of(buffer())) : dense();
  expect_writes();
}

double Matrix::sparse_at(Index r, Index c) const {
  const Ref<SparseDraft> open = draft();
  const SparseRow found = (open ? open->row(r) : csr().row(r)).within({c, c + 1});
  return found.size > 0 ? found.values[0] : 0.0;
}

Matrix Matrix::dense() const {
  if (is_dense()) return *this;
  Buffer<double> cells(size());
  parallel_for(rows(), grain_for(cols()), [&](Extent part) { expand_rows(*this, part, &cells[part.begin * cols()]); });
  return {rows(), cols(), std::move(cells)};
}

Matrix Matrix::sparse() const {
  if (is_sparse()) return *this;
  const Index width = cols();
  const auto count = [&](Index r) { return count_nonzeros(row(r), width); };
  const auto fill = [&](Index r, Column* columns, double* values) { list_nonzeros(row(r), width, columns, values); };
  return {rows(), width, Csr::build(rows(), width, count, fill)};
}

Matrix Matrix::in_best_format() const {
  if (!prefers_sparse(rows(), cols(), 0)) return dense();
  return prefers_sparse(rows(), cols(), static_cast<double>(nonzeros())) ? sparse() : dense();
}

Matrix Matrix::reshaped_view(Index rows, Index cols) const {
  return {rows, cols, writes_through() ? copy_of(buffer()) : buffer()};
}

Matrix Matrix::row_view(Extent rows) const {
  const Buffer<double> part = buffer().slice({rows.begin * cols(), rows.end * cols()});
  return {rows.size(), cols(), writes_through() ? copy_of(part) : part};
}

Matrix Matrix::write_through_alias() const {
  Matrix alias(rows(), cols(), buffer());
  alias.body_->writes_through = true;
  return alias;
}

Index Matrix::stored_cells() const {
  if (is_remote()) return remote().stored_cells();
  if (is_dense()) return size();
  const Ref<SparseDraft> open = draft();
  return open ? open->nonzeros() : csr().nonzeros();
}

const Matrix::Body& Matrix::summarized() const {
  if (body_->summarized.load(std::memory_order_acquire)) return *body_;
  Summary summary = summarize(is_dense() ? cells() : csr().values.data(), stored_cells());
  if (summary.nonzeros < size()) summary.range.include(Range::of(0));
  static std::mutex publishing;
  const std::lock_guard lock(publishing);
  if (!body_->summarized.load(std::memory_order_relaxed)) {
    body_->nonzeros = summary.nonzeros;
    body_->range = summary.range;
    body_->summarized.store(true, std::memory_order_release);
  }
  return *body_;
}

Index Matrix::nonzeros() const { return is_sparse() ? stored_cells() : summarized().nonzeros; }

Range Matrix::range() const { return summarized().range; }

const Matrix* Matrix::transpose_for_columns(Index reads_to_pay, FunctionRef<Matrix()> transpose) const {
  if (const Matrix* known = body_->transpose) return known;
  if (++body_->column_reads == reads_to_pay) body_->transpose = new Matrix(transpose());
  return body_->transpose;
}

std::uint64_t Matrix::version() const {
  static std::atomic<std::uint64_t> last = 0;
  std::uint64_t known = body_->version.load();
  if (known == 0) body_->version.compare_exchange_strong(known, ++last);
  return body_->version.load();
}

}  // namespace hoplop
