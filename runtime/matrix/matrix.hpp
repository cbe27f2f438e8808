#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "runtime/base/buffer.hpp"
#include "runtime/matrix/csr.hpp"
#include "runtime/matrix/range.hpp"

namespace hoplop {

class Matrix;
class SparseDraft;

// Cells that are not in this process's memory, such as those spread over ranks.
class RemoteCells : public Object {
 public:
  // Brings all of them here.
  virtual Matrix fetch() const = 0;
  // Brings only the first rows and columns, as many as there are.
  virtual Matrix fetch_corner(Index rows, Index cols) const = 0;
  virtual bool is_sparse() const = 0;
  virtual Index stored_cells() const = 0;
};

// A matrix of doubles as a value: copies are cheap and share their cells until one of them is written.
// The cells are dense (row-major, with no gaps), sparse or remote. CP kernels never see remote ones.
class Matrix {
 public:
  Matrix() : Matrix(uninitialized(0, 0)) {}
  Matrix(Index rows, Index cols, Buffer<double> cells);
  Matrix(Index rows, Index cols, Csr csr);
  Matrix(Index rows, Index cols, Ref<RemoteCells> remote);
  // Sparse. The draft stays open for more writes until `csr` is first called.
  Matrix(Index rows, Index cols, Ref<SparseDraft> draft);

  // These three are dense.
  static Matrix uninitialized(Index rows, Index cols);
  static Matrix dense_zeros(Index rows, Index cols);
  static Matrix filled(Index rows, Index cols, double value);
  // Sparse where that is the better format.
  static Matrix zeros(Index rows, Index cols);

  // Whether sparse is the better format for this content.
  static bool prefers_sparse(Index rows, Index cols, double nonzeros);

  Index rows() const { return body_->rows; }
  Index cols() const { return body_->cols; }
  Index size() const { return rows() * cols(); }
  bool is_vector() const { return rows() == 1 || cols() == 1; }
  bool same_shape(const Matrix& other) const { return rows() == other.rows() && cols() == other.cols(); }
  // For messages: "3 x 4".
  std::string shape() const;

  bool is_dense() const { return body_->storage == Storage::Dense; }
  bool is_sparse() const { return body_->storage == Storage::Sparse; }
  bool is_remote() const { return body_->storage == Storage::Remote; }

  // Dense only.
  const double* cells() const { return body_->cells.data(); }
  const double* row(Index r) const { return cells() + r * cols(); }
  const Buffer<double>& buffer() const { return body_->cells; }
  // Sparse only.
  const Csr& csr() const {
    if (body_->has_draft.load(std::memory_order_acquire)) close_draft();
    return body_->csr;
  }
  // Null unless a draft is open. Reading a few rows through it spares the pass that closing it takes.
  Ref<SparseDraft> draft() const;
  // Sparse only: the content as a draft that no other value sees. It leaves this handle unusable.
  Ref<SparseDraft> into_draft() &&;
  // Remote only.
  const RemoteCells& remote() const { return *body_->remote; }

  // Dense cells that may be written: converts or copies first if it must. Call it once, outside the loop.
  double* mutable_cells() {
    if (!is_writable()) make_writable();
    body_->forget_summaries();
    return body_->cells.data();
  }
  bool is_writable() const { return is_dense() && (body_->writes_through || owns_cells()); }
  // Whether the cells are dense and no other value sees them, so that a result may overwrite them.
  bool owns_cells() const { return is_dense() && body_->has_one_owner() && !body_->cells.is_shared(); }

  double at(Index r, Index c) const { return is_dense() ? row(r)[c] : sparse_at(r, c); }

  // The same content in another format; no copy if it already has it.
  Matrix dense() const;
  Matrix sparse() const;
  // Counts the non-zeros, which for a dense matrix is a pass over it.
  Matrix in_best_format() const;
  Matrix local() const { return is_remote() ? remote().fetch() : *this; }

  // Dense only: the same cells under another shape, or some whole rows, without a copy.
  Matrix reshaped_view(Index rows, Index cols) const;
  Matrix row_view(Extent rows) const;

  // Marks a matrix that a script is changing piece by piece. A view of it would make the next write copy all of it.
  void expect_writes() { body_->expects_writes = true; }
  bool expects_writes() const { return body_->expects_writes; }

  // A handle whose writes land in this matrix's own dense cells, for parfor workers that write disjoint parts.
  // Call `mutable_cells` before making the aliases, and again after dropping them. Views of an alias are copies.
  Matrix write_through_alias() const;
  bool writes_through() const { return body_->writes_through; }

  // The cells that take up memory: all of a dense matrix, the non-zeros of a sparse one.
  Index stored_cells() const;
  // These two scan the cells once and remember the answer until the next write.
  Index nonzeros() const;
  Range range() const;

  // A script that reads column after column is better served from the transpose. This counts such a read, and gives
  // the transpose once `reads_to_pay` of them have come since the last write.
  const Matrix* transpose_for_columns(Index reads_to_pay, FunctionRef<Matrix()> transpose) const;

  // Identifies this content within the process: copies have the same, and a write gives a new one.
  std::uint64_t version() const;

 private:
  enum class Storage : std::uint8_t { Dense, Sparse, Remote };

  struct Body final : Object {
    Body(Index row_count, Index col_count, Storage how);
    ~Body() override;
    void forget_summaries() {
      summarized.store(false, std::memory_order_relaxed);
      version.store(0, std::memory_order_relaxed);
      if (column_reads.load(std::memory_order_relaxed) != 0) forget_transpose();
    }

    void forget_transpose();

    Storage storage;
    bool writes_through = false;
    bool expects_writes = false;
    std::atomic<bool> has_draft = false;
    std::atomic<bool> summarized = false;  // Whether `nonzeros` and `range` hold.
    Index rows;
    Index cols;
    Buffer<double> cells;
    Csr csr;
    Ref<SparseDraft> draft;
    Ref<RemoteCells> remote;
    std::atomic<std::uint64_t> version = 0;  // 0 until asked for.
    std::atomic<Index> column_reads = 0;
    std::atomic<const Matrix*> transpose = nullptr;
    Index nonzeros = 0;
    Range range;
  };

  void make_writable();
  void close_draft() const;
  double sparse_at(Index r, Index c) const;
  const Body& summarized() const;

  Ref<Body> body_;
};

// Throws unless a matrix may have this shape.
void check_dimensions(Index rows, Index cols);

// Copies with all threads.
void copy_cells(const double* from, Index count, double* to);

// Writes some rows of `x`, in either format, as dense cells.
void expand_rows(const Matrix& x, Extent rows, double* to);

}  // namespace hoplop
