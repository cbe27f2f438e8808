#include "mpi_backend/methods/dispatch.hpp"

#include <unordered_map>

#include "lops/cluster.hpp"
#include "mpi_backend/methods/frame_methods.hpp"
#include "mpi_backend/methods/fused.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::mpi {
namespace {

using hops::Facts;

const Form* form_of(const hops::Operator& op) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Form*> all;
    for (const auto topic : {cell_forms, aggregate_forms, product_forms, source_forms, index_forms, reorganize_forms,
                             order_forms, group_forms, neural_forms, file_forms, frame_forms})
      for (const Form& form : topic())
        for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
          end = form.names.find(',', begin);
          all.emplace(form.names.substr(begin, end - begin), &form);
        }
    return all;
  }();
  if (const auto found = by_name.find(op.name()); found != by_name.end()) return found->second;
  const hops::OpDef& def = op.def();
  return def.cell ? &cell_form : def.aggregate ? &aggregate_form : def.product ? &product_form : nullptr;
}

bool has_no_cells(const Facts& x) { return x.is_matrix() && (x.rows == 0 || x.cols == 0); }
bool is_frame(const Facts& x) { return x.type == Facts::Type::Frame; }

// Lists travel only as the small ones that spell out options.
bool can_travel(const Value& x) {
  if (x.kind() == Kind::List) return std::ranges::all_of(x.as<List>().entries, &Value::is_scalar);
  return x.kind() != Kind::Internal;
}

Method method_for(const Situation& now) {
  const Form* form = form_of(now.op);
  if (!form) return {};
  const bool has_remote = std::ranges::any_of(now.in, &Facts::remote);
  if (std::ranges::any_of(now.in, is_frame) || now.in[0].type == Facts::Type::List) return {};
  if (!has_remote) {
    if (std::ranges::any_of(now.in, has_no_cells) || has_no_cells(now.out)) return {};
    const bool on_matrices = now.out.is_matrix() || std::ranges::any_of(now.in, &Facts::is_matrix);
    if (!(distributes_everything() && on_matrices) && !(form->pays_off && form->pays_off(now))) return {};
  }
  return form->choose ? form->choose(now) : form->method;
}

std::vector<Facts> facts_of_all(std::span<const Value> values) {
  std::vector<Facts> facts;
  facts.reserve(values.size());
  for (const Value& value : values) facts.push_back(facts_of(value));
  return facts;
}

// Each band of a new matrix may fit in the machine when all of them do not, and the system would then kill a rank.
void check_room_for(const Facts& x) {
  const double bytes = x.bytes() / world::size();
  if (bytes > memory_share)
    throw Error("out of memory: a {} x {} matrix needs {} on each rank, but there are {}", x.rows, x.cols,
                describe_bytes(bytes), describe_bytes(memory_share));
}

bool is_plain(const Value& x) { return x.is_none() || x.is_number(); }

bool is_few_cells(const Facts& x) {
  constexpr double most = 1 << 12;
  return !x.is_matrix() || x.cells() <= most;
}

}  // namespace

std::vector<const Matrix*> Call::matrices() const {
  std::vector<const Matrix*> all;
  for (const Value& value : values())
    if (value.is_matrix()) all.push_back(&value.matrix());
  return all;
}

void Call::split(std::size_t i, const Layout& layout) {
  if ((*this)[i].is_matrix()) values()[i] = band_of(take_matrix(i), layout);
}

void Call::replicate(std::size_t i) {
  if ((*this)[i].is_matrix()) values()[i] = whole(matrix(i));
}

Value Call::run_on_whole() {
  for (std::size_t i = 0; i < size(); ++i) replicate(i);
  return run_kernel();
}

void Call::refuse_shapes() {
  // Should the kernel accept the shapes after all, tests get the error below and no crash.
  for (std::size_t i = 0; i < size(); ++i)
    if ((*this)[i].is_matrix() && bytes_in(matrix(i)) <= std::min(0x1p20, replica_limit())) replicate(i);
  run_kernel();
  throw std::logic_error(fmt::format("{} accepted shapes that its distributed form refuses", name()));
}

Axis Situation::axis_of(std::size_t i) const {
  if (!values.empty() && values[i].is_matrix()) return layout_of(values[i].matrix()).axis;
  return in[i].has_shape() ? Layout::axis_for(in[i].rows, in[i].cols) : Axis::Rows;
}

std::string_view Situation::text(std::size_t i) const {
  return in[i].sample.is_string() ? std::string_view(in[i].sample.text()) : std::string_view();
}

bool makes_much(const Situation& now) {
  double given = 0;
  for (const Facts& x : now.in) given += x.bytes();
  return now.out.is_matrix() && now.out.has_shape() && is_worth_distributing(now.out.bytes()) &&
         now.out.bytes() > 4 * given;
}

Value call(const hops::Operator& op, std::span<Value> arguments) {
  if (lops::takes_handles(op, false)) return op.call(arguments);
  const std::vector<Facts> in = facts_of_all(arguments);
  const Facts out = op.infer(in);
  const Method method =
      is_remote_frame(arguments[0]) ? method_on_frame(op, arguments) : method_for({op, in, out, arguments});
  Call call(op, op.call_names(), arguments);
  if (!method.run) return call.run_on_whole();
  if (std::ranges::none_of(in, &Facts::is_matrix) && out.is_matrix() && out.has_shape()) check_room_for(out);
  count_use(method.name);
  return method.run(call);
}

Value call(std::string_view name, std::vector<Value> arguments) {
  const hops::Operator& op = hops::get_operator(name);
  op.signature().add_defaults(arguments);
  return call(op, arguments);
}

bool has_form(const lops::Lop& lop) {
  if (lop.fused) return true;
  const auto is_no_matrix = [](const Facts& x) { return x.is_scalar() || x.is_none(); };
  const bool on_scalars =
      std::ranges::all_of(lop.input_facts, is_no_matrix) && std::ranges::all_of(lop.output_facts, is_no_matrix);
  return lop.op && !on_scalars && form_of(*lop.op);
}

void place(lops::Lop& lop) {
  if (lop.fused) return place_fused(lop);
  Facts& out = lop.output_facts[0];
  const bool reads_little = (lop.name() == "[]" || lop.name() == "single cell") && !is_worth_distributing(out.bytes());
  lop.is_piecewise = reads_little || (lop.name() == "[]=" && is_few_cells(lop.input_facts[1]));
  const Method method = method_for({*lop.op, lop.input_facts, out, {}});
  if (!method.run) return;
  lop.method = method.name;
  out.remote = out.is_matrix() && method.gives != Method::Gives::Replica &&
               (method.gives == Method::Gives::Bands || is_worth_distributing(out.bytes()));
}

bool wants_ranks(const lops::Lop& lop, std::span<const Value> inputs) {
  const bool has_remote = std::ranges::any_of(inputs, lops::is_remote);
  if (lop.fused) return has_remote;
  if (is_remote_frame(inputs[0]))
    return !has_remote && std::ranges::all_of(inputs, can_travel) && method_on_frame(*lop.op, inputs).run;
  if (lop.is_piecewise && lops::is_remote(inputs[0]) && std::ranges::all_of(inputs.subspan(1), is_plain)) return true;
  if (!has_remote && !distributes_everything() && !form_of(*lop.op)->pays_off) return false;
  std::vector<Facts> in;
  in.reserve(inputs.size());
  for (const Value& input : inputs) in.push_back(Facts::of(input));
  if (!std::ranges::all_of(inputs, can_travel)) return false;
  return method_for({*lop.op, in, lop.op->infer(in), {}}).run != nullptr;
}

std::vector<Value> run_together(const lops::Lop& lop, std::span<Value> inputs) {
  if (lop.fused) return run_fused(*lop.fused, inputs);
  std::vector<Value> outputs;
  outputs.push_back(call(*lop.op, inputs));
  return outputs;
}

}  // namespace hoplop::mpi
