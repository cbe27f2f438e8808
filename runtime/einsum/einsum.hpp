#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// "ij,jk->ik", taken apart.
struct EinsumEquation {
  std::vector<std::string> inputs;
  std::string output;

  // Nothing unless each input has one or two letters, and the output has up to two different ones of theirs.
  static std::optional<EinsumEquation> parse(std::string_view text);
};

namespace kernels {

// A column for one output letter, and 1 x 1 for none.
Matrix einsum(const EinsumEquation& equation, std::span<const Matrix> inputs);

}  // namespace kernels
}  // namespace hoplop
