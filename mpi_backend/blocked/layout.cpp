#include "mpi_backend/blocked/layout.hpp"

#include <algorithm>

#include "lops/settings.hpp"
#include "mpi_backend/transport/world.hpp"

namespace hoplop::mpi {

Extent share_of(Extent all, Index i, Index count) {
  const auto cut = [&](Index k) { return all.begin + k * (all.size() / count) + std::min(k, all.size() % count); };
  return {cut(i), cut(i + 1)};
}

Region share_of(Region all, Index i, Index count) {
  if (all.rows.size() < count) return {all.rows, share_of(all.cols, i, count)};
  return {share_of(all.rows, i, count), all.cols};
}

Extent overlap(Extent a, Extent b) { return {std::clamp(a.begin, b.begin, b.end), std::clamp(a.end, b.begin, b.end)}; }

Extent piece_of(Extent wanted, Extent held, Piece piece) {
  const Extent both = overlap(held, wanted);
  return piece == Piece::Held     ? both
         : piece == Piece::Before ? Extent{wanted.begin, both.begin}
                                  : Extent{both.end, wanted.end};
}

Layout Layout::even(Axis axis, Index length) {
  constexpr Index fewest_blocks_per_rank = 32;
  const Index block = lops::settings().block_size;
  const Index unit = length / world::size() >= fewest_blocks_per_rank * block ? block : 1;
  Layout layout{axis, {0}};
  for (int r = 0; r < world::size(); ++r)
    layout.cuts.push_back(std::min(length, unit * share_of(Extent{0, ceil_div(length, unit)}, r, world::size()).end));
  return layout;
}

Layout Layout::for_shape(Index rows, Index cols) {
  const Axis axis = axis_for(rows, cols);
  return even(axis, axis == Axis::Rows ? rows : cols);
}

Layout Layout::of_bands(Axis axis, Index own_length) {
  Layout layout{axis, {0}};
  for (const Index length : world::gather(own_length)) layout.cuts.push_back(layout.cuts.back() + length);
  return layout;
}

Extent Layout::own() const { return band(world::rank()); }

int Layout::owner_of(Index position) const {
  return static_cast<int>(std::ranges::upper_bound(cuts, position) - cuts.begin()) - 1;
}

Layout Layout::clipped(Extent kept) const {
  Layout result = *this;
  for (Index& cut : result.cuts) cut = std::clamp(cut, kept.begin, kept.end) - kept.begin;
  return result;
}

bool Layout::is_lopsided() const {
  const Index share = ceil_div(length(), world::size());
  for (int r = 0; r < world::size(); ++r)
    if (band(r).size() > share + share / 3) return true;
  return false;
}

}  // namespace hoplop::mpi
