#include "runtime/neural/windows.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"

namespace hoplop {

Extent Slide::stops_inside(Index tap, Extent among) const {
  const auto first_reaching = [&](Index cell) {
    return std::clamp(ceil_div(std::max(cell + padding - tap, Index{0}), stride), among.begin, among.end);
  };
  return {first_reaching(0), first_reaching(image)};
}

void Windows::check() const {
  for (const Slide& slide : {down, across}) {
    if (std::min({channels, slide.image, slide.window, slide.stride}) < 1 || slide.padding < 0)
      throw Error("the sizes of images and windows and the stride must be 1 or more, and the padding 0 or more");
    if (std::max({channels, slide.image, slide.window, slide.stride, slide.padding}) >= Index{1} << 29)
      throw Error("the sizes of images and windows, the stride and the padding must be below 2^29");
    if (slide.window > slide.image + 2 * slide.padding)
      throw Error("a {} x {} window does not fit a {} x {} image with the padding [{}, {}]", down.window, across.window,
                  down.image, across.image, down.padding, across.padding);
  }
  check_dimensions(channels, std::max({plane(), taps(), stops()}));
}

Buffer<TapRun> tap_runs(const Windows& windows, Extent stop_rows) {
  const Slide &down = windows.down, &across = windows.across;
  check_dimensions(windows.taps(), stop_rows.size());
  Buffer<TapRun> runs(windows.taps() * stop_rows.size());
  const Index width = across.stops();
  Index count = 0;
  for (Index tap = 0; tap < windows.taps(); ++tap) {
    const Index r = tap / across.window, c = tap % across.window;
    const Extent rows = down.stops_inside(r, stop_rows), cols = across.stops_inside(c, {0, width});
    for (Index row = rows.begin; row < rows.end && cols.size() > 0; ++row)
      runs[count++] = {tap, (row - stop_rows.begin) * width + cols.begin,
                       down.position(row, r) * across.image + across.position(cols.begin, c), cols.size()};
  }
  runs.resize(count);
  return runs;
}

void expect_shape(const Matrix& x, Index rows, Index cols, std::string_view what) {
  if (x.rows() != rows || x.cols() != cols)
    throw Error("{} must be {} x {} to fit the other arguments, but it is {}", what, rows, cols, x.shape());
}

void expect_images(const Matrix& images, const Windows& windows) {
  expect_shape(images, images.rows(), windows.channels * windows.plane(), "the batch of images");
}

}  // namespace hoplop
