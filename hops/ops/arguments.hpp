#pragma once

#include <vector>

#include "runtime/statistics/grouped.hpp"
#include "runtime/statistics/table.hpp"
#include "runtime/value/args.hpp"

// How some operators read and check their arguments, which their distributed forms must do in the same way.
// These look at the shapes of the data and never at its cells.
namespace hoplop::hops {

// Of `order`, counted from 0.
std::vector<Index> sort_columns(const Args& args);

struct TableArguments {
  Value row_labels, col_labels, weights;
  kernels::TableSize size;
};
TableArguments table_arguments(const Args& args);
// From the two arguments at `first`.
kernels::TableSize table_size(const Args& args, std::size_t first);

// Whether the target of `aggregate` is a row that stands for a column.
bool has_lying_target(const Args& args);
// `x` is the target, standing.
kernels::GroupQuery group_query(const Args& args, const Matrix& x);

}  // namespace hoplop::hops
