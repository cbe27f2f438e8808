// Sequences do not affect each other, so each task takes a group of them through all steps.
#include "runtime/neural/lstm.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/cell/aggregate.hpp"
#include "runtime/cell/primitives.hpp"
#include "runtime/neural/windows.hpp"
#include "runtime/product/gemm.hpp"
#include "runtime/product/product.hpp"
#include "runtime/reorganize/transpose.hpp"

namespace hoplop::kernels {
namespace {

// The four runs of one sequence's gates at one step.
template <class Cell>
struct Gates {
  Gates(Cell* cells, Index units)
      : input(cells), forget(cells + units), output(cells + 2 * units), candidate(cells + 3 * units) {}

  Cell *input, *forget, *output, *candidate;
};

// The inputs, checked and dense.
struct Layer : LstmInputs {
  explicit Layer(const LstmInputs& given)
      : LstmInputs{given.x.dense(), given.weights.dense(), given.bias.dense(), given.hidden.dense(),
                   given.memory.dense()},
        count(x.rows()),
        units(hidden.cols()),
        features(weights.rows() - units) {
    if (units < 1 || features < 1 || weights.cols() != 4 * units)
      throw Error("lstm needs (D + M) x 4M weights for an N x M state, but they are {} and {}", weights.shape(),
                  hidden.shape());
    steps = x.cols() / features;
    if (steps < 1 || x.cols() % features != 0)
      throw Error("lstm needs whole steps of {} features, but X is {}", features, x.shape());
    expect_shape(bias, 1, 4 * units, "the bias");
    expect_shape(hidden, count, units, "the initial output");
    expect_shape(memory, count, units, "the initial cell state");
  }

  // The groups follow from the sizes alone, so that threads do not show in the products.
  void for_each_group(FunctionRef<void(Extent)> run) const {
    const Index size = std::clamp(round_up(ceil_div(count, 4), 8), Index{16}, Index{64});
    parallel_for(ceil_div(count, size), grain_for(steps * weights.size()), [&](Extent groups) {
      for (Index group = groups.begin; group < groups.end; ++group)
        run({group * size, std::min((group + 1) * size, count)});
    });
  }

  // Where a sequence's cells start in a matrix of the history, if each has `width`.
  Index place(Index step, Index sequence, Index width) const { return (step * count + sequence) * width; }

  const double* state_before(Index step, Index sequence, const Matrix& initial, const Matrix& history) const {
    return step == 0 ? initial.row(sequence) : history.cells() + place(step - 1, sequence, units);
  }

  Index count, units, features, steps = 0;
};

// Activates the gates, and writes the new state.
void advance(Gates<double> gates, Index units, const double* old_memory, double* memory, double* hidden) {
  apply_cells(CellOp::Sigmoid, gates.input, 3 * units, gates.input);
  apply_cells(CellOp::Tanh, gates.candidate, units, gates.candidate);
  for (Index u = 0; u < units; ++u) memory[u] = gates.forget[u] * old_memory[u] + gates.input[u] * gates.candidate[u];
  apply_cells(CellOp::Tanh, memory, units, hidden);
  for (Index u = 0; u < units; ++u) hidden[u] *= gates.output[u];
}

// Writes the gradients of the gates before activation, and takes that of the memory one step back.
void retreat(Gates<const double> gates, Index units, const double* old_memory, const double* memory,
             const double* of_hidden, double* of_memory, Gates<double> of_gates) {
  double* squashed = of_gates.output;
  apply_cells(CellOp::Tanh, memory, units, squashed);
  for (Index u = 0; u < units; ++u) {
    const double input = gates.input[u], forget = gates.forget[u], output = gates.output[u];
    const double candidate = gates.candidate[u];
    const double total = of_memory[u] + of_hidden[u] * output * (1 - squashed[u] * squashed[u]);
    of_gates.output[u] = of_hidden[u] * squashed[u] * output * (1 - output);
    of_gates.input[u] = total * candidate * input * (1 - input);
    of_gates.forget[u] = total * old_memory[u] * forget * (1 - forget);
    of_gates.candidate[u] = total * input * (1 - candidate * candidate);
    of_memory[u] = total * forget;
  }
}

// Writes cbind(x, hidden) of one sequence as the step saw it.
void join_inputs(const Layer& layer, const Matrix& hidden_history, Index step, Index sequence, double* out) {
  out = std::copy_n(layer.x.row(sequence) + step * layer.features, layer.features, out);
  std::copy_n(layer.state_before(step, sequence, layer.hidden, hidden_history), layer.units, out);
}

LstmHistory checked(const LstmHistory& history, const Layer& layer) {
  expect_shape(history.hidden, layer.steps, layer.count * layer.units, "the history of outputs");
  expect_shape(history.memory, layer.steps, layer.count * layer.units, "the history of cell states");
  expect_shape(history.gates, layer.steps, layer.count * 4 * layer.units, "the history of gates");
  return {history.hidden.dense(), history.memory.dense(), history.gates.dense()};
}

}  // namespace

LstmOutputs lstm(const LstmInputs& inputs, bool sequences) {
  const Layer layer(inputs);
  const Index n = layer.count, m = layer.units, steps = layer.steps, width = layer.features + m;
  LstmOutputs out{Matrix::uninitialized(n, sequences ? steps * m : m),
                  Matrix::uninitialized(n, m),
                  {Matrix::uninitialized(steps, n * m), Matrix::uninitialized(steps, n * m),
                   Matrix::uninitialized(steps, n * 4 * m)}};
  double *y = out.y.mutable_cells(), *last_memory = out.memory.mutable_cells();
  double *all_hidden = out.history.hidden.mutable_cells(), *all_memory = out.history.memory.mutable_cells();
  double* all_gates = out.history.gates.mutable_cells();
  layer.for_each_group([&](Extent group) {
    Buffer<double> joined(group.size() * width);
    for (Index t = 0; t < steps; ++t) {
      for (Index s = group.begin; s < group.end; ++s) {
        join_inputs(layer, out.history.hidden, t, s, &joined[(s - group.begin) * width]);
        std::copy_n(layer.bias.cells(), 4 * m, all_gates + layer.place(t, s, 4 * m));
      }
      gemm({joined.data(), group.size(), width, width}, Panel::of(layer.weights),
           all_gates + layer.place(t, group.begin, 4 * m), 4 * m, {.accumulate = true});
      for (Index s = group.begin; s < group.end; ++s) {
        double *hidden = all_hidden + layer.place(t, s, m), *memory = all_memory + layer.place(t, s, m);
        advance({all_gates + layer.place(t, s, 4 * m), m}, m,
                layer.state_before(t, s, layer.memory, out.history.memory), memory, hidden);
        if (sequences || t + 1 == steps) std::copy_n(hidden, m, y + (sequences ? s * steps + t : s) * m);
        if (t + 1 == steps) std::copy_n(memory, m, last_memory + s * m);
      }
    }
  });
  return out;
}

LstmInputs lstm_gradients(const LstmInputs& inputs, bool sequences, const Matrix& y_gradient,
                          const Matrix& memory_gradient, const LstmHistory& history) {
  const Layer layer(inputs);
  const Index n = layer.count, m = layer.units, d = layer.features, steps = layer.steps;
  expect_shape(y_gradient, n, sequences ? steps * m : m, "the gradient of the output");
  expect_shape(memory_gradient, n, m, "the gradient of the cell state");
  const LstmHistory past = checked(history, layer);
  const Matrix of_y = y_gradient.dense(), backward_weights = transpose(layer.weights);
  LstmInputs result{
      .x = Matrix::uninitialized(n, steps * d), .hidden = Matrix::uninitialized(n, m), .memory = memory_gradient};
  // These two have a row for each step of each sequence, so that one product sums over both.
  Matrix joined = Matrix::uninitialized(steps * n, d + m), of_gates = Matrix::uninitialized(steps * n, 4 * m);
  double *of_x = result.x.mutable_cells(), *of_first = result.hidden.mutable_cells(),
         *of_memory = result.memory.mutable_cells();
  double *joined_cells = joined.mutable_cells(), *gate_cells = of_gates.mutable_cells();
  layer.for_each_group([&](Extent group) {
    auto of_joined = Buffer<double>::zeros(group.size() * (d + m));
    const auto of_step = [&](Index s) { return &of_joined[(s - group.begin) * (d + m)]; };
    for (Index t = steps - 1; t >= 0; --t) {
      for (Index s = group.begin; s < group.end; ++s) {
        double* of_hidden = of_step(s) + d;
        if (sequences || t + 1 == steps)
          std::transform(of_hidden, of_hidden + m, of_y.row(s) + (sequences ? t * m : 0), of_hidden, std::plus());
        retreat({past.gates.cells() + layer.place(t, s, 4 * m), m}, m,
                layer.state_before(t, s, layer.memory, past.memory), past.memory.cells() + layer.place(t, s, m),
                of_hidden, of_memory + s * m, {gate_cells + layer.place(t, s, 4 * m), m});
        join_inputs(layer, past.hidden, t, s, joined_cells + layer.place(t, s, d + m));
      }
      gemm({gate_cells + layer.place(t, group.begin, 4 * m), group.size(), 4 * m, 4 * m}, Panel::of(backward_weights),
           of_joined.data(), d + m);
      for (Index s = group.begin; s < group.end; ++s) std::copy_n(of_step(s), d, of_x + (s * steps + t) * d);
    }
    for (Index s = group.begin; s < group.end; ++s) std::copy_n(of_step(s) + d, m, of_first + s * m);
  });
  result.weights = product(joined, of_gates, {.left = true});
  result.bias = aggregate(Aggregation::Sum, Margin::Cols, of_gates);
  return result;
}

}  // namespace hoplop::kernels
