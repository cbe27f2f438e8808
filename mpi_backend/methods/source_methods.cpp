#include "hops/ops/random_ops.hpp"
#include "mpi_backend/methods/method.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/matrix/triples.hpp"
#include "runtime/reorganize/reshape.hpp"

namespace hoplop::mpi {
namespace {

Value random(Call& call) {
  RandomSpec spec = hops::random_spec(call);
  spec.seed = world::combined(spec.seed, [](std::int64_t& /*unused*/, std::int64_t /*unused*/) {});  // The driver's.
  const Layout rows = Layout::even(Axis::Rows, spec.rows), layout = Layout::for_shape(spec.rows, spec.cols);
  Matrix band = rows.own().size() > 0 ? kernels::random_rows(spec, rows.own()) : Matrix::uninitialized(0, spec.cols);
  return from_bands(band_of(from_bands(std::move(band), rows), layout), layout);
}

Value sequence(Call& call) {
  const std::optional<Sequence> numbers =
      Sequence::between(call.number(0), call.number(1), call.has(2) ? std::optional(call.number(2)) : std::nullopt);
  if (!numbers) return call.run_on_whole();
  const Layout layout = Layout::even(Axis::Rows, numbers->size);
  return from_bands(numbers->to_column(layout.own()), layout);
}

Value constant(Call& call) {
  const Index rows = call.integer(1), cols = call.integer(2);
  check_dimensions(rows, cols);
  const Layout layout = Layout::for_shape(rows, cols);
  call.values()[layout.axis == Axis::Rows ? 1 : 2] = layout.own().size();
  return from_bands(std::move(call.run_kernel().matrix()), layout);
}

// `rows` rows of `cols` cells, which are those of `x`, read row by row, after the first `skipped`.
Matrix recut(const Matrix& x, Index skipped, Index rows, Index cols) {
  if (rows == 0) return Matrix::uninitialized(0, cols);
  if (x.is_dense()) return {rows, cols, x.buffer().slice({skipped, skipped + rows * cols})};
  std::vector<Triple> triples;
  for (Index r = 0; r < x.rows(); ++r) {
    const SparseRow row = x.csr().row(r);
    for (Index i = 0; i < row.size; ++i)
      if (const Index at = r * x.cols() + row.columns[i] - skipped; at >= 0 && at < rows * cols)
        triples.push_back({at / cols, at % cols, row.values[i]});
  }
  return from_triples(rows, cols, std::span(&triples, 1), Repeats::Sum);
}

// Each rank fetches the old rows that hold the cells of its new ones.
Matrix reshape_by_row(Matrix x, Index rows, Index cols) {
  if (rows == 1 && cols > 1) return call_for_matrix("t", {reshape_by_row(std::move(x), cols, 1)});
  if (x.rows() == 1) x = call_for_matrix("t", {std::move(x)});
  const Layout layout = Layout::even(Axis::Rows, rows);
  const Index old_cols = x.cols();
  const auto old_rows = [&](int r) {
    const Extent band = layout.band(r);
    return Region{{band.begin * cols / old_cols, ceil_div(band.end * cols, old_cols)}, {0, old_cols}};
  };
  const Matrix part = part_of(std::move(x), old_rows);
  return tidy(from_bands(recut(part, layout.own().begin * cols % old_cols, layout.own().size(), cols), layout));
}

Value reshape(Call& reshape) {
  const Index rows = reshape.integer(1), cols = reshape.integer(2);
  check_dimensions(rows, cols);
  if (rows * cols != reshape.matrix(0).size()) reshape.refuse_shapes();
  if (reshape.flag(3)) return reshape_by_row(reshape.take_matrix(0), rows, cols);
  return call("t", {reshape_by_row(call_for_matrix("t", {reshape.take(0)}), cols, rows)});
}

Method choose_for_matrix(const Situation& now) {
  if (now.in[0].is_matrix()) return {"Reshape", reshape};
  return now.in[0].is_number() ? Method{"Make in place", constant} : Method{};
}

constexpr Form forms[] = {
    {.names = "rand", .method = {"Make in place", random}, .pays_off = makes_much},
    {.names = "seq", .method = {"Make in place", sequence}, .pays_off = makes_much},
    {.names = "matrix", .choose = choose_for_matrix, .pays_off = makes_much},
};

}  // namespace

std::span<const Form> source_forms() { return forms; }

}  // namespace hoplop::mpi
