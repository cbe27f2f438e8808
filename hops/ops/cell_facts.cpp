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

// What the result is expected to hold where the chosen operands hold their backgrounds. Numbers that are not known
// and other matrices are taken to be positive and finite; the kernel checks the truth.
Range background_of(CellOp op, Inputs in, unsigned chosen) {
  std::array<Range, 3> ranges;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if ((chosen >> i & 1) != 0)
      ranges[i] = Range::of(in[i].background);
    else if (in[i].is_scalar())
      ranges[i] = Range::of(in[i].sample.is_number() ? in[i].sample.number() : 1.5);
    else
      ranges[i] = in[i].sparse ? Range{0, 2, false, true} : Range{1, 2};
  }
  return bound(op, {ranges.data(), in.size()});
}

void find_sparsity(CellOp op, Inputs in, Facts& result) {
  double fewest = infinity, together = 0;
  unsigned uniform = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in[i].is_mostly_uniform() || !in[i].has_shape(result.rows, result.cols)) continue;
    const double others = !in[i].sparse ? in[i].exceptions : in[i].nonzeros < 0 ? in[i].cells() : in[i].nonzeros;
    if (is_zero(background_of(op, in, 1U << i))) fewest = std::min(fewest, others);
    uniform |= 1U << i;
    together += others;
  }
  if (uniform == 0) return;
  const Range background = background_of(op, in, uniform);
  result.sparse = fewest < infinity || is_zero(background);
  if (result.sparse) {
    result.nonzeros = std::min({fewest, together, result.cells()});
    return;
  }
  for (std::size_t i = 0; i < in.size(); ++i)
    if (in[i].is_matrix() && (uniform >> i & 1) == 0) return;
  result.exceptions = together;
  result.background = background.has_nan ? not_a_number : background.min;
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
  find_sparsity(op, in, result);
  return result;
}

}  // namespace hoplop::hops
