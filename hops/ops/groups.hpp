#pragma once

#include "hops/ops/op_def.hpp"

namespace hoplop::hops {

// Each is defined in the file of the same name in this folder.
OpGroup cell_ops();
OpGroup aggregate_ops();
OpGroup product_ops();
OpGroup shortcut_ops();
OpGroup scalar_ops();
OpGroup list_ops();
OpGroup text_ops();
OpGroup construct_ops();
OpGroup index_ops();
OpGroup reorganize_ops();
OpGroup statistics_ops();
OpGroup grouping_ops();
OpGroup cumulative_ops();
OpGroup random_ops();
OpGroup linear_algebra_ops();
OpGroup signal_ops();
OpGroup distribution_ops();
OpGroup neural_ops();
OpGroup file_ops();
OpGroup frame_ops();
OpGroup transform_ops();
OpGroup write_log_ops();

}  // namespace hoplop::hops
