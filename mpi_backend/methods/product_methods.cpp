#include "hops/ops/shortcut_ops.hpp"
#include "mpi_backend/blocked/rows.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/cell/cellwise.hpp"

namespace hoplop::mpi {
namespace {

using hops::Facts;
using Gives = Method::Gives;

// The axis of each stored factor that runs along the result's rows or columns. Its other axis is the inner one.
struct OuterAxes {
  explicit OuterAxes(const hops::Operator& op)
      : left(op.def().product->left ? Axis::Cols : Axis::Rows),
        right(op.def().product->right ? Axis::Rows : Axis::Cols) {}

  Axis left, right;
};

OuterAxes checked_axes(Call& call) {
  const OuterAxes outer(call.op());
  if (length_along(other(outer.left), call.matrix(0)) != length_along(other(outer.right), call.matrix(1)))
    call.refuse_shapes();
  return outer;
}

// Every rank multiplies its band of one factor by all of the other. Nothing else travels.
template <std::size_t split>
Value broadcast_other_side(Call& call) {
  const OuterAxes outer = checked_axes(call);
  const Layout layout = layout_along(split == 0 ? outer.left : outer.right, call.matrix(split));
  call.replicate(1 - split);
  call.split(split, layout);
  Matrix result =
      from_bands(std::move(call.run_kernel().matrix()), {split == 0 ? Axis::Rows : Axis::Cols, layout.cuts});
  return layout.length() < 4 * Index{world::size()} ? tidy(std::move(result)) : result;
}

// Both factors are split along the inner dimension, and the partial products are added.
Value align_and_aggregate(Call& call) {
  const OuterAxes outer = checked_axes(call);
  const bool left_leads = &anchor_of(call.matrices()) == &call.matrix(0);
  const Layout inner = layout_along(other(left_leads ? outer.left : outer.right), call.matrix(left_leads ? 0 : 1));
  call.split(0, {other(outer.left), inner.cuts});
  call.split(1, {other(outer.right), inner.cuts});
  return sum_of_parts(std::move(call.run_kernel().matrix()));
}

// The ranks as a grid over the result, shaped so that each receives the least of the factors.
struct Grid {
  Grid(double left_bytes, double right_bytes) {
    for (int rows = world::size(); rows >= 1; --rows) {
      const int cols = world::size() / rows;
      const double bytes = left_bytes / rows + right_bytes / cols;
      if (rows * cols != world::size() || bytes >= bytes_per_rank) continue;
      down = rows, across = cols, bytes_per_rank = bytes;
    }
  }

  Region tile(int rank, Index rows, Index cols) const {
    return {share_of(Extent{0, rows}, rank / across, down), share_of(Extent{0, cols}, rank % across, across)};
  }

  int down = world::size();
  int across = 1;
  double bytes_per_rank = infinity;
};

// Each rank sums its tile of the result over panels of the inner dimension, fetching one pair of panels at a time.
Value summa(Call& call) {
  const OuterAxes outer = checked_axes(call);
  const Matrix left = call.take_matrix(0), right = call.take_matrix(1);
  const Index rows = length_along(outer.left, left), cols = length_along(outer.right, right);
  const Extent inner{0, length_along(other(outer.left), left)};
  const Grid grid(bytes_in(left), bytes_in(right));
  const auto tile = [&](int r) { return grid.tile(r, rows, cols); };
  const Index panels = std::clamp<Index>(inner.size(), 1, rounds_for(grid.bytes_per_rank, 0x1p26));
  Matrix total;
  for (Index i = 0; i < panels; ++i) {
    const Extent panel = share_of(inner, i, panels);
    const Matrix a = part_of(left, [&](int r) { return region_with(outer.left, tile(r).rows, panel); });
    const Matrix b = part_of(right, [&](int r) { return region_with(outer.right, tile(r).cols, panel); });
    Matrix term = kernels::product(a, b, *call.op().def().product);
    total = i == 0 ? std::move(term) : kernels::cellwise(CellOp::Add, std::move(total), std::move(term));
  }
  const Layout layout = Layout::for_shape(rows, cols);
  const bool sparse = 2 * world::sum(total.is_sparse()) > world::size();
  const auto band = [&](int r) { return layout.region(r, layout.axis == Axis::Rows ? cols : rows); };
  return tidy(from_bands(move_cells(std::move(total), tile, band, sparse), layout));
}

// The method under which each rank receives the fewest bytes. Regrouping a factor costs more than its bytes, as it
// is not kept.
Method choose_for_product(const Situation& now) {
  const OuterAxes outer(now.op);
  const double left = now.in[0].bytes(), right = now.in[1].bytes(), result = now.out.bytes();
  const auto regrouping = [&](std::size_t i, Axis axis) {
    return now.in[i].remote && now.axis_of(i) != axis ? 2 * now.in[i].bytes() / world::size() : 0;
  };
  const auto within = [](double limit, double bytes) { return bytes <= limit ? bytes : infinity; };
  const std::pair<double, Method> candidates[] = {
      {within(broadcast_limit(), right) + regrouping(0, outer.left),
       {"Broadcast the right side", broadcast_other_side<0>}},
      {within(broadcast_limit(), left) + regrouping(1, outer.right),
       {"Broadcast the left side", broadcast_other_side<1>}},
      {2 * within(replica_limit(), result) + regrouping(0, other(outer.left)) + regrouping(1, other(outer.right)),
       {"Align and Aggregate", align_and_aggregate, Gives::Replica}},
      {std::min(Grid(left, right).bytes_per_rank + result / world::size(), 1e300), {"SUMMA", summa, Gives::BySize}}};
  return std::ranges::min(candidates, {}, &std::pair<double, Method>::first).second;
}

// A product of local factors pays for its traffic if it has many operations for each byte.
bool product_pays_off(const Situation& now) {
  const Facts &a = now.in[0], &b = now.in[1];
  if (!a.has_shape() || !b.has_shape()) return false;
  const double inner = static_cast<double>(now.op.def().product->left ? a.rows : a.cols);
  const double operations = 2 * now.out.cells() * inner * a.density() * b.density();
  return makes_much(now) || (operations > 2e8 && operations > 50 * (a.bytes() + b.bytes() + now.out.bytes()));
}

// The rest stand for the shortcuts that rewrites make, under the same conditions as in CP.

Value unless_not_finite(Call& chain) {
  if (hops::reordered_chain_holds(chain, &range_of)) return chain.take(0);
  constexpr std::string_view products[] = {"%*%", "t(x) %*% y", "x %*% t(y)", "t(x) %*% t(y)"};
  std::vector<std::pair<Value, bool>> stack;
  std::size_t next = 2;
  for (const char code : chain.text(1)) {
    if (code != '*') {
      stack.emplace_back(chain.take(next++), code == 't');
      continue;
    }
    const auto right = std::move(stack.back());
    stack.pop_back();
    stack.back() = {call(products[stack.back().second + 2 * right.second], {stack.back().first, right.first}), false};
  }
  return stack.back().first;
}

Value sum_of_product(Call& sum) {
  const Matrix &x = sum.matrix(0), &y = sum.matrix(1);
  if (x.cols() == y.rows()) {
    const Value terms = call("*", {call("t", {call("colSums", {x})}), call("rowSums", {y})});
    const double total = call("sum", {terms}).number();
    if (hops::sum_of_terms_holds(total, call("sum", {call("abs", {terms})}).number())) return total;
  }
  return call("sum", {call("%*%", {x, y})});
}

Value scale_rows(Call& scaling) {
  const Matrix &scale = scaling.matrix(0), &y = scaling.matrix(1);
  const bool selects = scaling.name() != "diag(x) %*% y";
  const auto nonempty = [&](Value x, Value select = {}) {
    return selects ? call("removeEmpty", {std::move(x), "rows", std::move(select)}) : x;
  };
  if (scale.rows() == y.rows() && y.rows() > 0 && range_of(y).is_finite() && range_of(scale).is_finite())
    return call("*", {nonempty(y, scale), nonempty(scale)});
  return call("%*%", {nonempty(call("diag", {scale})), y});
}

Value permute_rows(Call& permutation) {
  const Matrix picks = call_for_matrix("expand rows", {permutation[0], permutation[2], permutation[3]});
  const Matrix& y = permutation.matrix(1);
  if (!y.is_remote() || picks.cols() != y.rows() || !range_of(y).is_finite()) return call("%*%", {picks, y});
  const Layout layout = layout_along(Axis::Rows, picks);
  const Matrix band = band_of(picks, layout).sparse();
  if (world::sum(band.nonzeros() != band.rows()) > 0) return call("%*%", {picks, y});
  Buffer<Index> sources(band.rows());
  std::copy_n(band.csr().columns.data(), sources.size(), sources.data());
  return tidy(from_bands(take_rows(y, sources), layout));
}

constexpr Form forms[] = {
    {"unless not finite", {"Check the chain", unless_not_finite, Gives::BySize}},
    {"sum(x %*% y)", {"Aggregate", sum_of_product}},
    {"diag(x) %*% y,removeEmpty(diag(x)) %*% y", {"Scale rows", scale_rows}},
    {"expand(x) %*% y", {"Permute rows", permute_rows, Gives::BySize}},
};

}  // namespace

const Form product_form = {.choose = choose_for_product, .pays_off = product_pays_off};
std::span<const Form> product_forms() { return forms; }

}  // namespace hoplop::mpi
