#pragma once

#include <optional>

#include "runtime/value/value.hpp"

namespace hoplop::kernels {

// A size that is not given is the largest label.
struct TableSize {
  std::optional<Index> rows, cols;
};

// Whether one is a row and the other a column of its length. In a table they count as one shape, as SystemDS's km
// needs.
bool is_turned_vector(const Matrix& a, const Matrix& b);

// Adds each weight to the cell that its two labels name, counting from 1. The operands are numbers or matrices of
// one shape. Entries with a NaN, or beyond the size, are skipped. Tables of one size from parts of the input add up.
Matrix table(const Value& row_labels, const Value& col_labels, const Value& weights, TableSize size);

// The same, where the row labels are 1, 2, ... and the weights are 1.
Matrix one_hot(const Matrix& col_labels, TableSize size);

}  // namespace hoplop::kernels
