#include "runtime/strip/program.hpp"

#include "runtime/product/dense_product.hpp"
#include "runtime/strip/dense_pass.hpp"
#include "runtime/strip/shapes.hpp"
#include "runtime/strip/sparse_pass.hpp"

namespace hoplop::strip {

std::optional<std::vector<Result>> run(const Program& program, std::span<Value> inputs,
                                       std::span<const Matrix> targets) {
  const std::optional<Shapes> shapes = infer_shapes(program, inputs);
  if (!shapes) return std::nullopt;
  if (auto results = run_on_nonzeros(program, *shapes, inputs)) return results;
  return run_on_strips(program, *shapes, inputs, targets);
}

void merge(const Sink& sink, Result& total, const Result& more) {
  if (sink.is == Sink::Is::CrossProduct) return kernels::add_into(total.matrix, more.matrix);
  for (std::size_t i = 0; i < more.tallies.size(); ++i) total.tallies[i].merge(sink.how, more.tallies[i]);
}

Value finish(const Sink& sink, Result result) {
  if (sink.is != Sink::Is::Aggregate) return std::move(result.matrix);
  if (sink.margin == Margin::All) return result.tallies[0].result(sink.how, sink.margin);
  return kernels::results_of(result.tallies, sink.how, sink.margin);
}

}  // namespace hoplop::strip
