#include "runtime/cell/primitives.hpp"

#include <array>
#include <utility>

#include "runtime/simd/targets.hpp"

#define HWY_TARGET_INCLUDE "runtime/cell/primitives.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cell/formulas.hpp"

HWY_BEFORE_NAMESPACE();
namespace hoplop::HWY_NAMESPACE {

template <auto formula, int operands>
HWY_INLINE Pack evaluate(Pack x, Pack y, Pack z) {
  if constexpr (operands == 1) return formula(x);
  if constexpr (operands == 2) return formula(x, y);
  if constexpr (operands == 3) return formula(x, y, z);
}

// One row of one operand.
template <bool repeated>
class Source {
 public:
  HWY_INLINE explicit Source(const double* row) : row_(row), cell_(repeated ? splat(*row) : hn::Zero(tag)) {}
  HWY_INLINE Pack at(Index c) const { return repeated ? cell_ : load(row_ + c); }
  // What lies past the end could send a costly formula down its slow path, so it is replaced.
  HWY_INLINE Pack tail(Index c, Mask inside) const { return repeated ? cell_ : choose(inside, at(c), splat(1)); }

 private:
  const double* row_;
  Pack cell_;
};

template <auto formula, int operands, unsigned repeated>
void map_cells(const Panel* in, Index rows, Index cols, double* out, Index out_step) {
  constexpr int second = operands > 1 ? 1 : 0, third = operands - 1;
  const Panel xs = in[0], ys = in[second], zs = in[third];
  const Index whole = cols / lanes * lanes;
  const Mask inside = first_lanes(cols - whole);
  for (Index r = 0; r < rows; ++r, out += out_step) {
    const Source<(repeated & 1) != 0> x(xs.row(r));
    const Source<(repeated >> second & 1) != 0> y(ys.row(r));
    const Source<(repeated >> third & 1) != 0> z(zs.row(r));
    for (Index c = 0; c < whole; c += lanes) store(evaluate<formula, operands>(x.at(c), y.at(c), z.at(c)), out + c);
    if (whole == cols) continue;
    store_some(evaluate<formula, operands>(x.tail(whole, inside), y.tail(whole, inside), z.tail(whole, inside)),
               out + whole, cols - whole);
  }
}

template <auto formula, int operands>
double one_cell(double x, double y, double z) {
  return hn::GetLane(evaluate<formula, operands>(splat(x), splat(y), splat(z)));
}

template <auto formula, int operands, unsigned... repeated>
constexpr std::array<CellKernel, 8> kernels_of(std::integer_sequence<unsigned, repeated...> /*unused*/) {
  return {map_cells<formula, operands, repeated>...};
}

CellKernel find_kernel(CellOp op, unsigned repeated) {
#define HOPLOP_KERNELS(name, spelling, operands, cost) \
  kernels_of<formulas::name, operands>(std::make_integer_sequence<unsigned, 1U << (operands)>()),
  static constexpr std::array<CellKernel, 8> kernels[] = {HOPLOP_CELL_OPS(HOPLOP_KERNELS)};
  return kernels[static_cast<int>(op)][repeated];
}

double apply_once(CellOp op, double x, double y, double z) {
#define HOPLOP_ONE_CELL(name, spelling, operands, cost) one_cell<formulas::name, operands>,
  static constexpr double (*functions[])(double, double, double) = {HOPLOP_CELL_OPS(HOPLOP_ONE_CELL)};
  return functions[static_cast<int>(op)](x, y, z);
}

}  // namespace hoplop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hoplop {

HWY_EXPORT(find_kernel);
HWY_EXPORT(apply_once);

CellKernel cell_kernel(CellOp op, unsigned repeated) { return HWY_DYNAMIC_DISPATCH(find_kernel)(op, repeated); }

double apply(CellOp op, double x, double y, double z) { return HWY_DYNAMIC_DISPATCH(apply_once)(op, x, y, z); }

void apply_cells(CellOp op, const double* x, Index count, double* out) {
  const Panel run{x, 1, count, count};
  cell_kernel(op, 0)(&run, 1, count, out, count);
}

}  // namespace hoplop
#endif
