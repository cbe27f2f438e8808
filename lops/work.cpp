#include "lops/work.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "lops/cluster.hpp"
#include "runtime/frame/frame.hpp"

namespace hoplop::lops {
namespace {

using hops::Facts;
using hops::Inputs;

double or_zero(double amount) { return std::isfinite(amount) && amount > 0 ? amount : 0; }
double stored_cells(const Facts& x) { return !x.is_matrix() ? 0 : or_zero(x.sparse ? x.nonzeros : x.cells()); }
double bytes_of(const Facts& x) { return x.is_matrix() ? or_zero(x.bytes()) : 0; }

// A frame counts as a matrix. Lists and long texts are let go, since a second owner would make a kernel copy them.
Facts facts_for_work(const Value& value) {
  constexpr std::size_t longest_name = 32;
  if (value.kind() == Kind::Frame) return Facts::dense(value.as<Frame>().rows(), value.as<Frame>().cols());
  Facts facts = Facts::of(value);
  if (value.kind() == Kind::List || (value.is_string() && value.text().size() > longest_name)) facts.sample = {};
  return facts;
}

double product_flops(kernels::Transposed transposed, Inputs in, const Facts& result, bool is_square_of_one) {
  const auto inner = static_cast<double>(transposed.left ? in[0].rows : in[0].cols);
  const bool is_symmetric = is_square_of_one && transposed.left != transposed.right;
  return (is_symmetric ? 1 : 2) * result.cells() * inner * in[0].density() * in[1].density();
}

// The textbook counts. Iterative decompositions have none.
double flops_by_name(std::string_view name, Inputs in, const Facts& result) {
  const auto cols = [](const Facts& x) { return static_cast<double>(x.cols); };
  if (name == "conv2d") return 2 * result.cells() * cols(in[1]);
  if (name == "conv2d_backward_filter") return 2 * in[1].cells() * cols(result);
  if (name == "conv2d_backward_data") return 2 * in[1].cells() * cols(in[0]);
  if (name == "sum(x %*% y)") return stored_cells(in[0]) + stored_cells(in[1]);
  const double cube = in[0].cells() * cols(in[0]);
  if (name == "solve") return 2 * cube / 3 + 2 * in[0].cells() * cols(in[1]);
  if (name == "lu" || name == "det") return 2 * cube / 3;
  return name == "cholesky" ? cube / 3 : name == "inv" ? 2 * cube : 0;
}

double flops_of(const hops::Operator& op, Inputs in, const Facts& result, bool has_one_operand_twice) {
  const hops::OpDef& def = op.def();
  if (def.cell) return stored_cells(result);
  if (in.empty() || !in[0].is_matrix()) return 0;
  if (def.aggregate) return stored_cells(in[0]);
  if (def.product) return or_zero(product_flops(*def.product, in, result, has_one_operand_twice));
  return op.name() == "outer" ? stored_cells(result) : or_zero(flops_by_name(op.name(), in, result));
}

std::vector<Facts> arguments_of(const FusedOperator::Member& member, Inputs values) {
  std::vector<Facts> arguments;
  arguments.reserve(member.arguments.size());
  for (const int argument : member.arguments) arguments.push_back(values[argument]);
  return arguments;
}

std::vector<double> flops_of_members(const FusedOperator& fused, Inputs values) {
  // Such an operator computes its dense steps only where its sparse input has non-zeros.
  double density = 1;
  if (fused.on_nonzeros)
    for (const Facts& input : values.first(fused.program.inputs))
      if (input.sparse) density = std::min(density, input.density());
  std::vector<double> flops;
  for (const FusedOperator::Member& member : fused.members) {
    const Facts& result = values[fused.program.inputs + flops.size()];
    const std::vector<Facts> in = arguments_of(member, values);
    const bool twice = in.size() == 2 && member.arguments[0] == member.arguments[1];
    const double all = member.op ? flops_of(*member.op, in, result, twice) : 0;
    flops.push_back(std::ranges::any_of(in, &Facts::sparse) ? all : all * density);
  }
  return flops;
}

// An input of which the members only take windows is read no further.
double bytes_of_windows(const FusedOperator& fused, Inputs values, int input) {
  double bytes = 0;
  for (int value = fused.program.inputs; const FusedOperator::Member& member : fused.members) {
    const Facts& result = values[value++];
    if (std::ranges::count(member.arguments, input) == 0) continue;
    bytes += member.op && member.op->name() == "[]" ? bytes_of(result) : infinity;
  }
  return bytes;
}

}  // namespace

std::vector<Facts> facts_inside(const FusedOperator& fused, Inputs inputs) {
  std::vector<Facts> values(inputs.begin(), inputs.end());
  for (const FusedOperator::Member& member : fused.members) {
    const std::vector<Facts> in = arguments_of(member, values);
    values.push_back(member.op ? member.op->infer(in) : in[0]);
    values.back().remote = false;
  }
  return values;
}

std::vector<double> parts_of_members(const Lop& lop) {
  constexpr double product_speed = 4;  // Its flops stay in registers, while a cell step goes through the cache.
  std::vector<double> parts = flops_of_members(*lop.fused, facts_inside(*lop.fused, lop.input_facts));
  for (std::size_t i = 0; i < parts.size(); ++i)
    if (const hops::Operator* op = lop.fused->members[i].op)
      parts[i] = 1 + parts[i] / (op->def().product ? product_speed : 1);
  const double all = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (double& part : parts) part /= all;
  return parts;
}

WorkMeter::WorkMeter(const Lop& lop, Values input) : lop_(lop) {
  inputs_.reserve(lop.inputs.size());
  for (std::size_t i = 0; i < lop.inputs.size(); ++i) inputs_.push_back(facts_for_work(input(i)));
  if (!inputs_.empty() && input(0).is_matrix() && input(0).matrix().is_dense())
    first_cells_ = {input(0).matrix().cells(), static_cast<std::size_t>(input(0).matrix().size())};
}

bool WorkMeter::is_view(const Value& output) const {
  const std::string_view name = lop_.name();
  if ((name != "[]" && name != "matrix" && name != "t") || !output.is_matrix() || !output.matrix().is_dense())
    return false;
  const double* cells = output.matrix().cells();
  return !std::less()(cells, first_cells_.data()) && std::less()(cells, first_cells_.data() + first_cells_.size());
}

double WorkMeter::bytes_read(Inputs values) const {
  double bytes = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (i > 0 && lop_.inputs[i].place() == lop_.inputs[0].place()) continue;
    const double windows = lop_.fused ? bytes_of_windows(*lop_.fused, values, static_cast<int>(i)) : infinity;
    bytes += std::min(bytes_of(inputs_[i]), windows);
  }
  return bytes;
}

Work WorkMeter::finish(Values output) const {
  if (lop_.fused) {
    const std::vector<Facts> values = facts_inside(*lop_.fused, inputs_);
    const std::vector<double> flops = flops_of_members(*lop_.fused, values);
    Work work{bytes_read(values), std::accumulate(flops.begin(), flops.end(), 0.0)};
    for (std::size_t i = 0; i < lop_.outputs.size(); ++i) work.bytes += bytes_of(facts_for_work(output(i)));
    return work;
  }
  const std::string_view name = lop_.name();
  const bool on_list = !inputs_.empty() && inputs_[0].type == Facts::Type::List;
  const bool moves_no_cells = !lop_.op || takes_handles(*lop_.op, on_list) || name == "unless not finite";
  if (moves_no_cells || name == "single cell" || is_view(output(0))) return {};
  const Facts result = facts_for_work(output(0));
  if (name == "[]") return {2 * bytes_of(result)};
  if (name == "[]=") return {2 * bytes_of(inputs_[1])};
  const bool twice = inputs_.size() == 2 && lop_.inputs[0].place() == lop_.inputs[1].place();
  return {bytes_read(inputs_) + bytes_of(result), flops_of(*lop_.op, inputs_, result, twice)};
}

}  // namespace hoplop::lops
