#pragma once

#include <string>
#include <vector>

#include "lops/explain.hpp"

namespace hoplop::report {

// A plan's DAG after rewrites, as -report and -explain dot draw it. Its texts are plain, and yet to be escaped.
struct PlanGraph {
  static constexpr int no_group = -1;

  // An operator, or with no group a value that the plan starts from. It comes after its inputs.
  struct Node {
    std::string label;   // "-2 * ·": literals stand in it, and a dot for each input.
    std::string result;  // "D: 1000 x 16", with the variables that are set to it.
    std::string line;    // "line 9"
    std::vector<int> inputs;
    int group = no_group;
  };

  // What runs as one LOP.
  struct Group {
    const lops::Lop* lop = nullptr;
    bool on_ranks = false;
    bool is_hoisted = false;
    std::vector<int> nodes;

    // "MPI fused row, once for the loop", or for a lone operator only "CP".
    std::string caption() const;
  };

  std::string title;  // "fit.dml:9-12"
  std::vector<Node> nodes;
  std::vector<Group> groups;
};

// The LOPs of a plan in their order, with those of a job in place of the job.
std::vector<const lops::Lop*> operators_of(const lops::PlanRecord& plan);

// Of the operators that `is_shown`. The others' results appear as values to start from.
// A fused operator with more than `most_members` is one node.
PlanGraph graph_of(const lops::PlanRecord& plan, FunctionRef<bool(const lops::Lop&)> is_shown,
                   std::size_t most_members = SIZE_MAX);

}  // namespace hoplop::report
