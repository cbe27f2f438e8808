#pragma once

#include <string_view>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// How a window slides along one axis of an image.
struct Slide {
  Index image = 0;
  Index window = 0;
  Index stride = 1;
  Index padding = 0;

  Index stops() const { return (image + 2 * padding - window) / stride + 1; }
  // Where in the image one cell of the window lies at a stop.
  Index position(Index stop, Index tap) const { return stop * stride + tap - padding; }
  // Those of `among` at which that cell lies in the image and not in the padding.
  Extent stops_inside(Index tap, Extent among) const;
};

// A row of a batch is one image: channel after channel, each a plane of cells row by row.
struct Windows {
  Index channels = 0;
  Slide down;
  Slide across;

  Index plane() const { return down.image * across.image; }
  Index taps() const { return down.window * across.window; }
  Index stops() const { return down.stops() * across.stops(); }

  // Throws unless the sizes make sense; call it before anything else.
  void check() const;
};

// One cell of the window, at the stops of one row where it lies inside the image.
struct TapRun {
  Index tap;
  Index stop;  // The first, counted from the first of the rows that were asked for.
  Index cell;  // What it covers there, counted within the plane. Later stops are one stride further each.
  Index count;
};

// The runs of some rows of stops, which visit each window in row order.
Buffer<TapRun> tap_runs(const Windows& windows, Extent stop_rows);

// Throws "<what> must be <rows> x <cols> ..." unless it is.
void expect_shape(const Matrix& x, Index rows, Index cols, std::string_view what);
void expect_images(const Matrix& images, const Windows& windows);

}  // namespace hoplop
