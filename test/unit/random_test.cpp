#include "runtime/random/random.hpp"

#include <catch2/catch.hpp>

#include "runtime/base/parallel.hpp"

namespace hoplop {
namespace {

Matrix rows_on_threads(const RandomSpec& spec, Extent rows, int threads) {
  const int before = thread_count();
  set_thread_count(threads);
  const Matrix result = kernels::random_rows(spec, rows).dense();
  set_thread_count(before);
  return result;
}

TEST_CASE("any rows of a random matrix can be made alone, on any number of threads") {
  const Density density = GENERATE(Density::Uniform, Density::Normal, Density::Poisson);
  const double sparsity = GENERATE(1.0, 0.5, 0.01);
  const auto [rows, cols] =
      GENERATE(std::pair<Index, Index>{2100, 7}, std::pair<Index, Index>{1002, 301}, std::pair<Index, Index>{9, 3001});
  const RandomSpec spec{.rows = rows, .cols = cols, .sparsity = sparsity, .density = density, .lambda = 0.2, .seed = 5};
  const Matrix whole = rows_on_threads(spec, {0, rows}, 1);
  for (const Extent band : {Extent{0, rows}, {1, rows / 2}, {rows / 2, rows - 1}, {rows - 1, rows}, {3, 3}}) {
    CAPTURE(density, sparsity, rows, cols, band.begin, band.end);
    const Matrix part = rows_on_threads(spec, band, 8);
    REQUIRE(part.rows() == band.size());
    CHECK(std::equal(part.cells(), part.cells() + part.size(), whole.row(band.begin)));
  }
}

}  // namespace
}  // namespace hoplop
