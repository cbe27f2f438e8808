#include "interpreter/run/dynamic_call.hpp"

#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"

namespace hoplop {
namespace {

struct Arguments {
  std::vector<Value> values;
  std::vector<std::string_view> labels;

  // Named arguments come in any order, so the first is the one for the callee's first parameter.
  Kind first_kind(const Function* callee) const {
    for (std::size_t i = 0; callee && !callee->syntax->parameters.empty() && i < labels.size(); ++i)
      if (labels[i] == callee->syntax->parameters[0].name) return values[i].kind();
    return values.empty() ? Kind::None : values[0].kind();
  }
};

Arguments spread(const List& list) {
  Arguments arguments{list.entries, {list.names.begin(), list.names.end()}};
  arguments.labels.resize(list.entries.size());
  return arguments;
}

}  // namespace

BoundCall bind_dynamic_call(Program& program, const Step& step, std::vector<Value> operands) {
  const DynamicCall& call = *step.dynamic;
  if (!operands[0].is_string()) throw Error("eval needs the name of a function, but it got {}", describe(operands[0]));
  const std::string& name = operands[0].text();
  const bool may_spread = call.is != DynamicCall::Is::Library && operands.size() == 2 &&
                          operands[1].kind() == Kind::List && call.labels[0].empty();
  Arguments arguments =
      may_spread ? spread(operands[1].as<List>())
                 : Arguments{{std::make_move_iterator(operands.begin() + 1), std::make_move_iterator(operands.end())},
                             call.labels};

  const Kind guess = arguments.first_kind(nullptr);
  const Function* callee = &program.resolve(call, name, guess);
  if (const Kind first = arguments.first_kind(callee); first != guess) callee = &program.resolve(call, name, first);
  const ast::Function& syntax = *callee->syntax;
  if (may_spread && syntax.parameters.size() == 1 && syntax.parameters[0].is_list) arguments = {{operands[1]}, {""}};
  if (call.is != DynamicCall::Is::EvalList) check_results(name, syntax.outputs.size(), step.results.size());

  BoundCall bound{callee, {}};
  for (const int position : bind_arguments(syntax, name, arguments.labels))
    bound.arguments.push_back(position == left_out ? literal_default(syntax.parameters[bound.arguments.size()])
                                                   : std::move(arguments.values[position]));
  return bound;
}

Value as_eval_result(Value output, const Function& callee) {
  if (output.is_matrix()) return output;
  if (output.is_number()) return Matrix::filled(1, 1, output.number());
  make_frame_local(output);
  if (output.kind() == Kind::Frame) return hops::get_operator("as.matrix").call({&output, 1});
  throw Error("eval gives a matrix, but the first output of {} is {}; use evalList", callee.name(), describe(output));
}

}  // namespace hoplop
