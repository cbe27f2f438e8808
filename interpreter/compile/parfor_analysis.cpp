#include "interpreter/compile/flow_graph.hpp"

namespace hoplop {

void plan_parfors(FlowGraph&, const Definitions&) {}

}  // namespace hoplop
