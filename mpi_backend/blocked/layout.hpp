#pragma once

#include <vector>

#include "runtime/reorganize/indexing.hpp"

namespace hoplop::mpi {

enum class Axis : std::uint8_t { Rows, Cols };

constexpr Axis other(Axis axis) { return axis == Axis::Rows ? Axis::Cols : Axis::Rows; }
inline Index length_along(Axis axis, const Matrix& x) { return axis == Axis::Rows ? x.rows() : x.cols(); }
inline Extent extent_along(Axis axis, Region region) { return axis == Axis::Rows ? region.rows : region.cols; }
inline Region region_with(Axis axis, Extent along, Extent across) {
  return axis == Axis::Rows ? Region{along, across} : Region{across, along};
}

// Part `i` of `count` nearly equal ones.
Extent share_of(Extent all, Index i, Index count);
Region share_of(Region all, Index i, Index count);
// Where nothing overlaps, the result is empty and lies within `b`.
Extent overlap(Extent a, Extent b);
inline Region overlap(Region a, Region b) { return {overlap(a.rows, b.rows), overlap(a.cols, b.cols)}; }
inline Extent shifted(Extent extent, Index by) { return {extent.begin + by, extent.end + by}; }
// `part` as seen from the corner of `whole`.
inline Region relative(Region part, Region whole) {
  return {shifted(part.rows, -whole.rows.begin), shifted(part.cols, -whole.cols.begin)};
}
inline Index cells_in(Region region) { return region.rows.size() * region.cols.size(); }

// Lines that a rank wants fall into those that it holds and those on either side.
enum class Piece : std::uint8_t { Before, Held, After };
constexpr Piece all_pieces[] = {Piece::Before, Piece::Held, Piece::After};
Extent piece_of(Extent wanted, Extent held, Piece piece);

// How many of 0..count are early, given that those come first.
template <class IsEarly>
Index count_early(Index count, const IsEarly& is_early) {
  Extent open{0, count};
  while (open.size() > 0) {
    const Index middle = open.begin + open.size() / 2;
    open = is_early(middle) ? Extent{middle + 1, open.end} : Extent{open.begin, middle};
  }
  return open.begin;
}

// Gives each rank, in order, one band of whole rows or whole columns. Bands may be uneven or empty.
struct Layout {
  Axis axis = Axis::Rows;
  std::vector<Index> cuts;  // One for each rank and one more.

  // Cuts fall between blocks where that leaves the bands nearly even.
  static Layout even(Axis axis, Index length);
  // For a new matrix.
  static Axis axis_for(Index rows, Index cols) { return cols / 16 >= rows ? Axis::Cols : Axis::Rows; }
  static Layout for_shape(Index rows, Index cols);
  // From the length of this rank's band. It is a collective.
  static Layout of_bands(Axis axis, Index own_length);

  Index length() const { return cuts.back(); }
  Extent band(int rank) const { return {cuts[rank], cuts[rank + 1]}; }
  Extent own() const;
  Region region(int rank, Index across) const { return region_with(axis, band(rank), {0, across}); }
  int owner_of(Index position) const;

  Layout transposed() const { return {other(axis), cuts}; }
  // Of the lines in `kept`, which stay where they are.
  Layout clipped(Extent kept) const;
  // Whether some band is much longer than its share.
  bool is_lopsided() const;

  bool operator==(const Layout&) const = default;
};

}  // namespace hoplop::mpi
