#pragma once

#include <optional>

#include "runtime/cell/aggregate.hpp"
#include "runtime/matrix/matrix.hpp"

namespace hoplop::kernels {

enum class GroupStatistic : std::uint8_t { Sum, Count, Mean, Variance, CentralMoment, Min, Max };

struct GroupQuery {
  GroupStatistic statistic;
  int order = 2;                     // Of a central moment.
  std::optional<Index> group_count;  // By default the largest label. Rows with a label above it are dropped.
};

// Makes a dense partial result that of all ranks, by Sum, Min or Max.
using CombineRanks = FunctionRef<void(Matrix&, Aggregation)>;

// Row g of the result is the statistic of the rows of `x` whose label is g + 1, column by column. The labels and
// the optional weights are columns as long as `x`. Ranks that each hold some rows need a `group_count`.
Matrix aggregate_groups(const Matrix& x, const Matrix& labels, const Matrix* weights, const GroupQuery& query,
                        const CombineRanks* combine = nullptr);

}  // namespace hoplop::kernels
