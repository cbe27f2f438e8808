#include "lops/cluster.hpp"
#include "mpi_backend/methods/dispatch.hpp"
#include "mpi_backend/methods/method.hpp"

namespace hoplop::mpi {
namespace {

using Gives = Method::Gives;

// Each rank keeps what it holds of the region, unless that leaves the result small or lopsided.
Value slice(Call& call) {
  const Matrix& x = call.matrix(0);
  const Region region = region_of(x.rows(), x.cols(), call, 1);
  const bool is_small = !is_worth_distributing(8 * static_cast<double>(cells_in(region)));
  if (is_small) return part_of(x, [&](int /*unused*/) { return region; });
  const Layout layout = layout_of(x);
  const Region own = layout.region(world::rank(), length_along(other(layout.axis), x));
  const Region kept = relative(overlap(region, own), own);
  const Matrix band = band_of(call.take_matrix(0), layout);
  return tidy(from_bands(cells_in(kept) > 0 ? kernels::slice(band, kept) : cut_out(band, kept),
                         layout.clipped(extent_along(layout.axis, region))));
}

Value single_cell(Call& call) {
  const Matrix& x = call.matrix(0);
  const Region cell = sliced_region(call.op(), call.values());
  return part_of(x, [&](int /*unused*/) { return cell; }).at(0, 0);
}

// Each rank writes its part of the region in place, having fetched that part of the value.
Value assign(Call& call) {
  const Matrix& x = call.matrix(0);
  const Region region = region_of(x.rows(), x.cols(), call, 2);
  if (call[1].is_matrix()) check_fit(region, call.matrix(1).rows(), call.matrix(1).cols());
  if (!call[1].is_matrix() && !call[1].is_number()) call.refuse_shapes();
  Layout layout = layout_of(x);
  const Index across = length_along(other(layout.axis), x);
  const Region own = layout.region(world::rank(), across);
  const auto part_for = [&](int r) { return overlap(region, layout.region(r, across)); };
  const Value value = call.take(1);
  // The rounds bound the memory for a large value on its way.
  const bool in_rounds = lops::is_remote(value) && !facts_of(value).sparse && !facts_of(x).sparse;
  const double largest_part = 8 * static_cast<double>(std::min(cells_in(region), x.size() / world::size()));
  const Index rounds = in_rounds ? rounds_for(largest_part, 0x1p24) : 1;
  Matrix band = band_of(call.take_matrix(0), layout);
  const auto write = [&](Regions targets) {
    const Value part =
        value.is_matrix() ? part_of(value.matrix(), [&](int r) { return relative(targets(r), region); }) : value;
    const Region target = relative(targets(world::rank()), own);
    if (cells_in(target) == 0) return;
    band = part.is_matrix() ? kernels::assign(std::move(band), target, part.matrix())
                            : kernels::assign(std::move(band), target, part.number());
  };
  // Rows that are on the right rank already are copied from where they lie.
  const bool by_pieces = in_rounds && layout.axis == Axis::Rows && layout_of(value.matrix()).axis == Axis::Rows;
  for (const Piece piece : std::span(all_pieces).first(by_pieces ? 3 : 1)) {
    const auto piece_for = [&](int r) -> Region {
      const Region all = part_for(r);
      if (!by_pieces) return all;
      return {piece_of(all.rows, shifted(layout_of(value.matrix()).band(r), region.rows.begin), piece), all.cols};
    };
    for (Index round = 0; round < rounds; ++round) write([&](int r) { return share_of(piece_for(r), round, rounds); });
  }
  return from_bands(std::move(band), std::move(layout));
}

Method choose_for_assign(const Situation& now) {
  const hops::Facts &x = now.in[0], &value = now.in[1];
  if (!x.is_matrix() || (!x.remote && !is_worth_distributing(8 * x.cells()))) return {};
  return {!value.is_matrix() ? "Assign a scalar"
          : value.remote     ? "Group and assign"
                             : "Assign a broadcast value",
          assign};
}

// Parts that follow one another along the layout's axis: each rank fetches its stretch of each.
Matrix bind_along(Axis axis, std::vector<Matrix> parts, Index length) {
  // A small addition goes to the last rank, so that appending in a loop moves little.
  Layout layout = layout_along(axis, parts[0]);
  layout.cuts.back() = length;
  if (layout.is_lopsided()) layout = Layout::even(axis, length);
  Index offset = 0;
  for (Matrix& part : parts) {
    const Extent stretch{offset, offset += length_along(axis, part)};
    part = band_of(std::move(part), layout.clipped(stretch));
  }
  return from_bands(bind(axis, std::move(parts)), layout);
}

template <Axis axis>
Value bind_parts(Call& call) {
  for (const Value& part : call.values())
    if (!part.is_matrix() && !part.is_none()) return call.run_on_whole();
  const std::vector<const Matrix*> given = call.matrices();
  const Index across = length_along(other(axis), *given[0]);
  Index length = 0;
  for (const Matrix* part : given) {
    if (length_along(other(axis), *part) != across) call.refuse_shapes();
    length += length_along(axis, *part);
  }
  const Layout layout = layout_of(anchor_of(given));
  const Axis natural = axis == Axis::Rows ? Layout::axis_for(length, across) : Layout::axis_for(across, length);
  const bool lines_up = anchor_of(given).is_remote() ? layout.axis != axis : natural != axis;
  const Layout common = layout_along(other(axis), anchor_of(given));
  std::vector<Matrix> parts;
  for (Value& part : call.values())
    if (part.is_matrix()) parts.push_back(std::move(std::exchange(part, {}).matrix()));
  if (!lines_up) return bind_along(axis, std::move(parts), length);
  for (Matrix& part : parts) part = band_of(std::move(part), common);
  return from_bands(bind(axis, std::move(parts)), common);
}

template <Axis axis>
Method choose_for_bind(const Situation& now) {
  if (!now.in[0].is_matrix()) return {};
  return {now.axis_of(0) == axis ? "Group and bind" : "Bind aligned", bind_parts<axis>};
}

Method choose_for_slice(const Situation& now) {
  if (!now.in[0].is_matrix()) return {};
  const bool keeps_all_lines = now.in[now.axis_of(0) == Axis::Rows ? 1 : 3].is_none();
  return {keeps_all_lines ? "Slice aligned" : "Slice and reindex", slice, Gives::BySize};
}

constexpr Form forms[] = {
    {.names = "[]", .choose = choose_for_slice},
    {.names = "single cell", .method = {"Fetch a cell", single_cell}},
    {.names = "[]=", .choose = choose_for_assign},
    {.names = "rbind", .choose = choose_for_bind<Axis::Rows>},
    {.names = "cbind", .choose = choose_for_bind<Axis::Cols>},
};

}  // namespace

Region sliced_region(const hops::Operator& op, std::span<Value> arguments) {
  static const hops::Operator& slicing = hops::get_operator("[]");
  const Matrix& x = arguments[0].matrix();
  std::array<Value, 5> cell = {Value(), arguments[1], Value(), arguments[2], Value()};
  return region_of(x.rows(), x.cols(), Args(slicing.call_names(), &op == &slicing ? arguments : cell), 1);
}

std::span<const Form> index_forms() { return forms; }

}  // namespace hoplop::mpi
