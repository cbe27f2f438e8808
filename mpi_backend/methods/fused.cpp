#include "mpi_backend/methods/fused.hpp"

#include "lops/cluster.hpp"
#include "mpi_backend/methods/fused_bands.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/strip/shapes.hpp"

namespace hoplop::mpi {
namespace {

using lops::FusedOperator;
using strip::Result;
using strip::Sink;
using strip::Step;

std::string_view method_name(const FusedOperator& fused) {
  const bool reduces =
      std::ranges::any_of(fused.program.sinks, [](const Sink& sink) { return sink.is != Sink::Is::Store; });
  if (fused.on_nonzeros) return reduces ? "Chain on non-zeros and Aggregate" : "Chain on non-zeros";
  return reduces ? "Chain and Aggregate" : "Chain";
}

struct InputUse {
  bool streamed = false;
  bool whole = false;
};

// Nothing if the program needs an input both ways.
std::optional<std::vector<InputUse>> uses_of_inputs(const strip::Program& program, std::span<const Value> inputs) {
  std::vector<InputUse> uses(program.values());
  for (const Step& step : program.steps) {
    for (std::size_t i = 0; i < step.operands.size(); ++i)
      (step.streams(i) ? uses[step.operands[i]].streamed : uses[step.operands[i]].whole) = true;
  }
  for (const Sink& sink : program.sinks) {
    uses[sink.source].streamed = true;
    if (sink.is == Sink::Is::CrossProduct) uses[sink.other].streamed = true;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_matrix() || !uses[i].whole) continue;
    if (uses[i].streamed || bytes_in(inputs[i].matrix()) > replica_limit()) return std::nullopt;
  }
  return uses;
}

bool can_run_on_columns(const strip::Program& program, const strip::Shapes& shapes, Index cols) {
  const auto is_full = [&](int value) { return shapes.values[value].cols == cols; };
  for (int value = program.inputs; value < program.values(); ++value)
    if (program.step(value).is != Step::Is::Cell || !is_full(value)) return false;
  return std::ranges::all_of(program.sinks, [&](const Sink& sink) {
    return is_full(sink.source) &&
           (sink.is == Sink::Is::Store || (sink.is == Sink::Is::Aggregate && sink.margin == Margin::All));
  });
}

std::optional<Layout> choose_layout(const FusedOperator& fused, const strip::Shapes& shapes,
                                    std::span<const Value> inputs, std::span<const InputUse> uses) {
  std::vector<const Matrix*> streamed;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i].is_matrix() && uses[i].streamed && inputs[i].matrix().rows() == shapes.rows)
      streamed.push_back(&inputs[i].matrix());
  const Matrix& anchor = anchor_of(streamed);
  Layout layout = layout_of(anchor);
  if (layout.axis == Axis::Rows || can_run_on_columns(fused.program, shapes, anchor.cols())) return layout;
  return fused.on_nonzeros ? std::optional(layout_along(Axis::Rows, anchor)) : std::nullopt;
}

bool makes_large_matrix(const strip::Program& program, const strip::Shapes& shapes) {
  return std::ranges::any_of(program.sinks, [&](const Sink& sink) {
    const Shape& shape = shapes.values[sink.source];
    return is_worth_distributing(8 * static_cast<double>(shape.rows) * static_cast<double>(shape.cols));
  });
}

// All tallies and small cross products travel as one packet: first the tallies of each sink, then its cells.
void merge_across_ranks(std::span<const Sink> sinks, std::span<Result> results) {
  constexpr Index most_packed_cells = 1 << 13;
  std::vector<world::Bytes> parts;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    Matrix& product = results[i].matrix;
    const bool crosses = sinks[i].is == Sink::Is::CrossProduct, packs = crosses && product.size() <= most_packed_cells;
    if (crosses && !packs) product = sum_of_parts(std::move(product));
    parts.push_back(packs ? world::bytes_of(product.mutable_cells(), product.size())
                          : world::bytes_of(results[i].tallies.data(), std::ssize(results[i].tallies)));
  }
  std::vector<std::byte> packet;
  for (const world::Bytes part : parts) packet.insert(packet.end(), part.begin(), part.end());
  world::combine(packet, [&](std::byte* earlier, const std::byte* later) {
    for (std::size_t i = 0; i < sinks.size(); earlier += parts[i].size(), later += parts[i].size(), ++i) {
      if (sinks[i].is == Sink::Is::CrossProduct)
        for (std::size_t k = 0; k < parts[i].size() / sizeof(double); ++k)
          reinterpret_cast<double*>(earlier)[k] += reinterpret_cast<const double*>(later)[k];
      for (std::size_t k = 0; k < results[i].tallies.size(); ++k)
        reinterpret_cast<Tally*>(earlier)[k].merge(sinks[i].how, reinterpret_cast<const Tally*>(later)[k]);
    }
  });
  auto next = packet.begin();
  for (const world::Bytes part : parts) {
    std::copy_n(next, part.size(), part.begin());
    next += std::ssize(part);
  }
}

std::vector<Value> finish(const FusedOperator& fused, const Layout& layout, std::vector<Result> results) {
  count_use(method_name(fused));
  const std::vector<Sink>& sinks = fused.program.sinks;
  merge_across_ranks(sinks, results);
  std::vector<Value> values;
  for (std::size_t i = 0; i < sinks.size(); ++i)
    values.push_back(sinks[i].is == Sink::Is::Store ? from_bands(std::move(results[i].matrix), layout)
                                                    : strip::finish(sinks[i], std::move(results[i])));
  return values;
}

// Pieces are stored as dense rows, so no input may be sparse.
bool runs_in_pieces(std::span<const Value> inputs, std::span<const InputUse> uses, const Layout& layout) {
  bool has_shifted = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_matrix() || uses[i].whole || inputs[i].matrix().rows() != layout.length()) continue;
    if (!lops::is_remote(inputs[i]) || inputs[i].matrix().remote().is_sparse()) return false;
    has_shifted |= is_shifted(inputs[i].matrix(), layout);
  }
  return has_shifted;
}

bool picks_rows(const Step& step, std::span<const Value> inputs) {
  return step.is == Step::Is::Window && !(inputs[step.operands[1]].is_none() && inputs[step.operands[2]].is_none());
}

// The rows that a window picks become an input of their own, which shares its cells with the whole.
std::vector<Value> run_on_picked_rows(FusedOperator fused, std::span<Value> given) {
  std::vector<Value> inputs(std::make_move_iterator(given.begin()), std::make_move_iterator(given.end()));
  const int no_bound = fused.add_input();
  inputs.emplace_back();
  for (std::size_t i = 0; i < fused.program.steps.size(); ++i) {
    if (!picks_rows(fused.program.steps[i], inputs)) continue;
    const int picked = fused.add_input();
    std::vector<int>& operands = fused.program.steps[i].operands;
    inputs.push_back(call("[]", {inputs[operands[0]], inputs[operands[1]], inputs[operands[2]]}));
    fused.members[i].arguments = operands = {picked, no_bound, no_bound, operands[3], operands[4]};
  }
  for (int input = 0; input < no_bound; ++input) {
    const auto reads = [&](const FusedOperator::Member& member) {
      return std::ranges::count(member.arguments, input) > 0;
    };
    if (std::ranges::none_of(fused.members, reads)) inputs[input] = {};
  }
  return run_fused(fused, inputs);
}

}  // namespace

void place_fused(lops::Lop& lop) {
  double given = 0, made = 0;
  for (const hops::Facts& x : lop.input_facts) given += x.bytes();
  for (const hops::Facts& x : lop.output_facts) made += x.bytes();
  const bool makes_much = is_worth_distributing(made) && made > 4 * given;
  if (!distributes_everything() && !makes_much && std::ranges::none_of(lop.input_facts, &hops::Facts::remote)) return;
  lop.method = method_name(*lop.fused);
  for (std::size_t i = 0; i < lop.outputs.size(); ++i)
    lop.output_facts[i].remote = lop.fused->program.sinks[i].is == Sink::Is::Store;
}

std::vector<Value> run_fused(const FusedOperator& fused, std::span<Value> inputs) {
  const std::optional<strip::Shapes> shapes = strip::infer_shapes(fused.program, inputs);
  if (std::ranges::none_of(inputs, lops::is_remote) && !(shapes && makes_large_matrix(fused.program, *shapes)))
    return fused.run(inputs);
  if (shapes && std::ranges::any_of(fused.program.steps, [&](const Step& step) { return picks_rows(step, inputs); }))
    return run_on_picked_rows(fused, inputs);
  const auto uses = shapes ? uses_of_inputs(fused.program, inputs) : std::nullopt;
  const std::optional<Layout> layout = uses ? choose_layout(fused, *shapes, inputs, *uses) : std::nullopt;
  if (!layout)
    return fused.run_one_by_one(
        inputs, [](const FusedOperator::Member& member, std::span<Value> in) { return call(*member.op, in); });
  const bool in_pieces = runs_in_pieces(inputs, *uses, *layout);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_matrix()) continue;
    Matrix& x = inputs[i].matrix();
    if ((*uses)[i].whole)
      x = whole(x);
    else if (!in_pieces || x.rows() != layout->length())
      x = operand_for(std::move(x), *layout);
  }
  return finish(fused, *layout,
                in_pieces ? results_for_shifted(fused, *layout, inputs)
                          : results_for_bands(fused, inputs, layout->own().size() > 0));
}

}  // namespace hoplop::mpi
