#pragma once

#include <optional>

#include "hops/ops/table.hpp"
#include "mpi_backend/blocked/blocked.hpp"
#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"

// The distributed form of an operator is a table entry that chooses a method, which is the operator's CP kernel on
// each rank's band plus some collectives.
namespace hoplop::mpi {

// One operator with its arguments, on every rank.
class Call : public Args {
 public:
  Call(const hops::Operator& op, const CallNames& names, std::span<Value> values) : Args(names, values), op_(op) {}

  const hops::Operator& op() const { return op_; }
  const Matrix* optional_matrix(std::size_t i) const { return has(i) ? &matrix(i) : nullptr; }
  // The matrices among the arguments.
  std::vector<const Matrix*> matrices() const;

  // Replaces a matrix argument by this rank's band of it, or by all of it; other arguments stay.
  void split(std::size_t i, const Layout& layout);
  void replicate(std::size_t i);

  // The CP kernel on the arguments as they are now.
  Value run_kernel() { return op_.call(values()); }
  // The CP kernel on whole arguments: the way out for what a method does not cover, with CP's errors.
  Value run_on_whole();
  // For shapes that the CP kernel refuses before it looks at a cell, so that nothing is collected.
  [[noreturn]] void refuse_shapes();

 private:
  const hops::Operator& op_;
};

// What a choice of method may look at: estimates when a plan is made, and the truth when it runs.
struct Situation {
  const hops::Operator& op;
  hops::Inputs in;
  const hops::Facts& out;
  std::span<const Value> values;  // Only on the ranks, when it runs.

  Axis axis_of(std::size_t i) const;
  std::string_view text(std::size_t i) const;
};

struct Method {
  // Where a matrix result is expected.
  enum class Gives : std::uint8_t { Bands, Replica, BySize };

  std::string_view name;
  Value (*run)(Call&) = nullptr;  // Null if the ranks have nothing to offer.
  Gives gives = Gives::Bands;
};

struct Form {
  std::string_view names;  // Of operators, with commas between.
  Method method;
  Method (*choose)(const Situation&) = nullptr;  // Where there are several methods.
  // Whether the ranks should do the work even though no input is distributed.
  bool (*pays_off)(const Situation&) = nullptr;
};

// A `pays_off` for operators that make large results out of little.
bool makes_much(const Situation& now);

// Runs any operator on every rank, by the method that suits the arguments.
Value call(const hops::Operator& op, std::span<Value> arguments);
// The same with defaults for the arguments that are left out.
Value call(std::string_view name, std::vector<Value> arguments);
inline Matrix call_for_matrix(std::string_view name, std::vector<Value> arguments) {
  return std::move(call(name, std::move(arguments)).matrix());
}

// A method for operators that treat each row, or each column, of their first argument on its own.
template <Axis axis>
Value line_by_line(Call& call) {
  Layout layout = layout_along(axis, call.matrix(0));
  call.split(0, layout);
  return from_bands(std::move(call.run_kernel().matrix()), std::move(layout));
}

// By topic. The first three also cover the operators whose entries give them that role.
extern const Form cell_form, aggregate_form, product_form;
std::span<const Form> cell_forms();
std::span<const Form> aggregate_forms();
std::span<const Form> product_forms();
std::span<const Form> source_forms();
std::span<const Form> index_forms();
std::span<const Form> reorganize_forms();
std::span<const Form> order_forms();
std::span<const Form> group_forms();
std::span<const Form> neural_forms();
std::span<const Form> file_forms();
std::span<const Form> frame_forms();

}  // namespace hoplop::mpi
