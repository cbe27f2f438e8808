#include "lops/small_lops.hpp"

#include <array>

#include "runtime/cell/cellwise.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/strip/shapes.hpp"

namespace hoplop::lops {
namespace {

bool is_dense(const Value& x) { return x.is_matrix() && x.matrix().is_dense(); }

class SmallLop {
 public:
  SmallLop(const Lop& lop, const Registers& registers) : lop_(lop), registers_(registers) {}

  bool cellwise(CellOp op) const {
    std::array<Value*, 3> operands{};
    unsigned spare = 0;
    for (std::size_t i = 0; i < lop_.inputs.size(); ++i) {
      operands[i] = &in(i);
      spare |= static_cast<unsigned>(lop_.inputs[i].last_use) << i;
    }
    // Between a matrix and a number, this one is not a cell operator.
    if (op == CellOp::TimesLog) return false;
    Value result = kernels::cellwise_in_one_call(op, {operands.data(), lop_.inputs.size()}, spare, few_cells);
    return !result.is_none() && give(std::move(result));
  }

  bool product(kernels::Transposed transposed) const {
    return has_few_cells(in(0)) && has_few_cells(in(1)) &&
           give(kernels::product(in(0).matrix(), in(1).matrix(), transposed));
  }

  bool aggregate(hops::AggregateRole role) const {
    if (!has_few_cells(in(0))) return false;
    if (role.margin == Margin::All) return give(kernels::aggregate_all(role.how, in(0).matrix()));
    return give(kernels::aggregate(role.how, role.margin, in(0).matrix()));
  }

  bool slice() const {
    Region region;
    return find_region(1, region) && give(kernels::slice(in(0).matrix(), region));
  }

  bool assign() const {
    Region region;
    if (!lop_.inputs[0].last_use || !has_few_cells(in(1)) || &in(0) == &in(1) || !find_region(2, region)) return false;
    return give(kernels::assign(std::move(registers_.fetch(lop_.inputs[0]).matrix()), region, in(1).matrix()));
  }

 private:
  Value& in(std::size_t i) const { return registers_[lop_.inputs[i]]; }

  bool find_region(std::size_t first_bound, Region& region) const {
    if (!is_dense(in(0))) return false;
    const auto rows = strip::window_extent(in(first_bound), in(first_bound + 1), in(0).matrix().rows());
    const auto cols = strip::window_extent(in(first_bound + 2), in(first_bound + 3), in(0).matrix().cols());
    if (!rows || !cols) return false;
    region = {*rows, *cols};
    return rows->size() * cols->size() <= few_cells;
  }

  bool give(Value result) const {
    for (const Operand input : lop_.inputs)
      if (input.last_use) registers_[input] = {};
    if (!lop_.outputs[0].last_use) registers_[lop_.outputs[0]] = std::move(result);
    return true;
  }

  const Lop& lop_;
  const Registers& registers_;
};

}  // namespace

bool run_on_few_cells(const Lop& lop, const Registers& registers) {
  if (!lop.op || !lop.method.empty()) return false;
  const hops::OpDef& def = lop.op->def();
  const SmallLop small(lop, registers);
  if (def.cell) return small.cellwise(*def.cell);
  if (def.product) return small.product(*def.product);
  if (def.aggregate) return small.aggregate(*def.aggregate);
  const std::string_view name = lop.op->name();
  return name == "[]" ? small.slice() : name == "[]=" && small.assign();
}

}  // namespace hoplop::lops
