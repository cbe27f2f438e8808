#pragma once

#include <cstdint>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// The last two exist for rows only.
enum class Aggregation : std::uint8_t { Sum, Mean, Min, Max, Product, Variance, Deviation, IndexOfMin, IndexOfMax };

// What gives one result: all cells, each row or each column.
enum class Margin : std::uint8_t { All, Rows, Cols };

namespace kernels {

double aggregate_all(Aggregation how, const Matrix& x);
// 1 x 1, a column or a row; always dense.
Matrix aggregate(Aggregation how, Margin margin, const Matrix& x);

}  // namespace kernels
}  // namespace hoplop
