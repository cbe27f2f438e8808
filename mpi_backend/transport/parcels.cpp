#include "mpi_backend/transport/parcels.hpp"

namespace hoplop::mpi {

using world::Bytes;
using world::bytes_of;

Matrix MatrixHeader::allocate() const {
  if (nonzeros < 0) return Matrix::uninitialized(rows, cols);
  Csr csr{Buffer<Index>(rows + 1), Buffer<Column>(nonzeros), Buffer<double>(nonzeros)};
  csr.starts[rows] = nonzeros;
  return {rows, cols, std::move(csr)};
}

std::vector<Bytes> buffers_of(const Matrix& x) {
  if (x.is_dense()) return {bytes_of(x.cells(), x.size())};
  const Csr& csr = x.csr();
  return {bytes_of(csr.starts.data(), x.rows() + 1), bytes_of(csr.columns.data(), csr.nonzeros()),
          bytes_of(csr.values.data(), csr.nonzeros())};
}

Matrix broadcast(const Matrix& x, const MatrixHeader& header, int root) {
  Matrix copy = world::rank() == root ? x : header.allocate();
  world::broadcast(buffers_of(copy), root);
  return copy;
}

std::vector<Matrix> exchange(std::vector<Matrix> outgoing) {
  std::vector<MatrixHeader> headers;
  for (const Matrix& x : outgoing) headers.push_back(MatrixHeader::of(x));
  headers = world::deal(headers);
  std::vector<Matrix> incoming;
  std::vector<world::Parcel> sends, receives;
  for (int r = 0; r < world::size(); ++r) {
    incoming.push_back(r == world::rank() ? outgoing[r] : headers[r].allocate());
    if (r == world::rank()) continue;
    for (const Bytes buffer : buffers_of(outgoing[r])) sends.push_back({r, buffer});
    for (const Bytes buffer : buffers_of(incoming[r])) receives.push_back({r, buffer});
  }
  world::transfer(sends, receives);
  return incoming;
}

std::vector<std::string> exchange(std::vector<std::string> outgoing) {
  std::vector<Index> sizes;
  for (const std::string& text : outgoing) sizes.push_back(std::ssize(text));
  sizes = world::deal(sizes);
  std::vector<std::string> incoming(world::size());
  std::vector<world::Parcel> sends, receives;
  for (int r = 0; r < world::size(); ++r) {
    if (r == world::rank()) {
      incoming[r] = std::move(outgoing[r]);
      continue;
    }
    incoming[r].resize(sizes[r]);
    sends.push_back({r, bytes_of(outgoing[r].data(), std::ssize(outgoing[r]))});
    receives.push_back({r, bytes_of(incoming[r].data(), sizes[r])});
  }
  world::transfer(sends, receives);
  return incoming;
}

}  // namespace hoplop::mpi
