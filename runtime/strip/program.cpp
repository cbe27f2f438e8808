#include "runtime/strip/program.hpp"

#include "runtime/strip/dense_pass.hpp"
#include "runtime/strip/shapes.hpp"
#include "runtime/strip/sparse_pass.hpp"

namespace hoplop::strip {

std::optional<std::vector<Result>> run(const Program& program, std::span<Value> inputs) {
  const std::optional<Shapes> shapes = infer_shapes(program, inputs);
  if (!shapes) return std::nullopt;
  if (auto results = run_on_nonzeros(program, *shapes, inputs)) return results;
  return run_on_strips(program, *shapes, inputs);
}

Value finish(const Sink& sink, Result result) {
  if (sink.is != Sink::Is::Aggregate) return std::move(result.matrix);
  if (sink.margin == Margin::All) return result.tallies[0].result(sink.how, sink.margin);
  return kernels::results_of(result.tallies, sink.how, sink.margin);
}

}  // namespace hoplop::strip
