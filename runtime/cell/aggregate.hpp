#pragma once

#include <cstdint>
#include <vector>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// The last two exist for rows only.
enum class Aggregation : std::uint8_t { Sum, Mean, Min, Max, Product, Variance, Deviation, IndexOfMin, IndexOfMax };

// What gives one result: all cells, each row or each column.
enum class Margin : std::uint8_t { All, Rows, Cols };

struct Tally;

namespace kernels {

double aggregate_all(Aggregation how, const Matrix& x);
// 1 x 1, a column or a row; always dense.
Matrix aggregate(Aggregation how, Margin margin, const Matrix& x);

// The same before it is final, for merging with other parts of a matrix: one tally, or one for each column.
std::vector<Tally> tally(Aggregation how, Margin margin, const Matrix& x);
// The results of tallies, as a row.
Matrix results_of(const std::vector<Tally>& tallies, Aggregation how, Margin margin);

}  // namespace kernels
}  // namespace hoplop
