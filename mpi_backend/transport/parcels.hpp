#pragma once

#include <string>
#include <vector>

#include "mpi_backend/transport/world.hpp"
#include "runtime/matrix/matrix.hpp"

// Collectives on local matrices, whose cells travel as raw buffers in the format that they have.
namespace hoplop::mpi {

// What a receiver must know to make room for a matrix.
struct MatrixHeader {
  Index rows = 0;
  Index cols = 0;
  Index nonzeros = -1;  // Of a sparse matrix.

  static MatrixHeader of(const Matrix& x) { return {x.rows(), x.cols(), x.is_sparse() ? x.nonzeros() : -1}; }
  Matrix allocate() const;
};

// The buffers that make up a matrix.
std::vector<world::Bytes> buffers_of(const Matrix& x);

// The root's matrix on every rank. The others pass anything as `x`.
Matrix broadcast(const Matrix& x, const MatrixHeader& header, int root);

// Sends matrix r to rank r, and gives the matrix that each rank sent here.
std::vector<Matrix> exchange(std::vector<Matrix> outgoing);
std::vector<std::string> exchange(std::vector<std::string> outgoing);

}  // namespace hoplop::mpi
