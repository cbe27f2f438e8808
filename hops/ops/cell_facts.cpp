#include <algorithm>
#include <array>

#include "hops/ops/cell_ops.hpp"
#include "runtime/cell/bounds.hpp"
#include "runtime/cell/scalar.hpp"

namespace hoplop::hops {
namespace {

using Type = Facts::Type;

Kind kind_of(Type type) { return type == Type::Bool ? Kind::Bool : type == Type::Int ? Kind::Int : Kind::Double; }

Type scalar_type(CellOp op, Inputs in) {
  if (op == CellOp::IfElse) {
    if (in[1].type == in[2].type) return in[1].type;
    return in[1].is_number() && in[2].is_number() ? Type::Number : Type::Scalar;
  }
  const Facts &x = in.front(), &y = in.back();
  const Kind for_integers = scalar_result_kind(op, Kind::Int, Kind::Int);
  if (for_integers == Kind::Bool) return Type::Bool;
  if (op == CellOp::Add && (x.type == Type::String || y.type == Type::String)) return Type::String;
  if (op == CellOp::Add && !(x.is_number() && y.is_number())) return Type::Scalar;
  if (for_integers == Kind::Double || x.type == Type::Double || y.type == Type::Double) return Type::Double;
  if (x.type < Type::Bool || y.type < Type::Bool || op == CellOp::ShiftLeft) return Type::Number;
  return scalar_result_kind(op, kind_of(x.type), kind_of(y.type)) == Kind::Int ? Type::Int : Type::Double;
}

// Whether the result is expected to be zero where the chosen operands are. Other matrices are taken to be positive
// and finite; the kernel checks the truth.
bool keeps_zeros(CellOp op, Inputs in, unsigned zero_operands) {
  std::array<Range, 3> ranges;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if ((zero_operands >> i & 1) != 0)
      ranges[i] = Range::of(0);
    else if (in[i].sample.is_number())
      ranges[i] = Range::of(in[i].sample.number());
    else
      ranges[i] = in[i].sparse ? Range{0, 2, false, true} : Range{1, 2};
  }
  return is_zero(bound(op, {ranges.data(), in.size()}));
}

double nonzeros_of(CellOp op, Inputs in, const Facts& result) {
  double fewest = infinity, together = 0;
  unsigned all_sparse = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in[i].sparse || !in[i].has_shape(result.rows, result.cols)) continue;
    const double nonzeros = in[i].nonzeros < 0 ? in[i].cells() : in[i].nonzeros;
    if (keeps_zeros(op, in, 1U << i)) fewest = std::min(fewest, nonzeros);
    all_sparse |= 1U << i;
    together += nonzeros;
  }
  if (fewest < infinity) return fewest;
  return all_sparse != 0 && keeps_zeros(op, in, all_sparse) ? together : unknown;
}

}  // namespace

Facts cell_facts(CellOp op, Inputs in) {
  if (std::all_of(in.begin(), in.end(), [](const Facts& x) { return x.is_scalar(); }))
    return Facts::scalar(scalar_type(op, in));
  const auto first = std::find_if(in.begin(), in.end(), [](const Facts& x) { return !x.is_scalar(); });
  if (!first->is_matrix()) return {};
  const bool second_is_larger = op == CellOp::TimesLog && in[1].is_matrix() &&
                                ((first->rows == 1 && in[1].rows != 1) || (first->cols == 1 && in[1].cols != 1));
  const Facts& larger = second_is_larger ? in[1] : *first;
  Facts result = Facts::dense(larger.rows, larger.cols);
  result.most_rows = larger.most_rows;
  result.most_cols = larger.most_cols;
  result.nonzeros = std::min(nonzeros_of(op, in, result), result.cells());
  result.sparse = result.nonzeros >= 0;
  return result;
}

}  // namespace hoplop::hops
