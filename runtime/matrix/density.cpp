#include "runtime/matrix/density.hpp"

#include "runtime/sort/sort.hpp"

namespace hoplop {

std::optional<double> nonzeros_if_nearly_empty(const Matrix& x) {
  constexpr Index fewest_cells = Index{1} << 18;
  constexpr int samples = 1024, most_found = 30;
  if (!x.is_dense() || x.size() < fewest_cells) return std::nullopt;
  int found = 1;  // A sample with none proves little.
  for (int i = 0; i < samples && found <= most_found; ++i)
    found += x.cells()[kernels::scattered_position(i, x.size())] != 0;
  const double nonzeros = static_cast<double>(x.size()) * found / samples;
  if (found > most_found || !Matrix::prefers_sparse(x.rows(), x.cols(), 2 * nonzeros)) return std::nullopt;
  return nonzeros;
}

}  // namespace hoplop
