#include "hops/ops/groups.hpp"

#include "hops/ops/table.hpp"

namespace hoplop::hops {

std::span<const OpGroup> operator_groups() {
  static const OpGroup groups[] = {
      cell_ops(),       aggregate_ops(), product_ops(),        shortcut_ops(),   scalar_ops(),       list_ops(),
      text_ops(),       construct_ops(), index_ops(),          reorganize_ops(), statistics_ops(),   grouping_ops(),
      cumulative_ops(), random_ops(),    linear_algebra_ops(), signal_ops(),     distribution_ops(), neural_ops(),
      file_ops(),       frame_ops(),     transform_ops(),      write_log_ops(),
  };
  return groups;
}

}  // namespace hoplop::hops
