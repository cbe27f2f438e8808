#include <catch2/catch.hpp>
#include <cmath>

#include "runtime/base/parallel.hpp"
#include "runtime/linear/solve.hpp"
#include "runtime/product/product.hpp"

namespace hoplop {
namespace {

Matrix uneven_cells(Index rows, Index cols) {
  Matrix x = Matrix::uninitialized(rows, cols);
  double* cells = x.mutable_cells();
  for (Index i = 0; i < x.size(); ++i) cells[i] = std::sin(static_cast<double>(i * i % 10007));
  return x;
}

bool threads_do_not_show(FunctionRef<Matrix()> compute) {
  const int before = thread_count();
  set_thread_count(1);
  const Matrix alone = compute();
  set_thread_count(5);
  const Matrix together = compute();
  set_thread_count(before);
  return std::equal(alone.cells(), alone.cells() + alone.size(), together.cells());
}

TEST_CASE("a product has the same bits on any number of threads, whatever is left over at its edges") {
  const Index rows = GENERATE(1, 2, 3, 9, 51), cols = GENERATE(769, 777, 801);
  const bool transposed = GENERATE(false, true);
  const Matrix a = uneven_cells(rows, 700), b = transposed ? uneven_cells(cols, 700) : uneven_cells(700, cols);
  CAPTURE(rows, cols, transposed);
  CHECK(threads_do_not_show([&] { return kernels::product(a, b, {.right = transposed}); }));
}

TEST_CASE("an inverse has the same bits on any number of threads") {
  const Matrix a = uneven_cells(403, 403);
  CHECK(threads_do_not_show([&] { return kernels::inverse(a); }));
}

}  // namespace
}  // namespace hoplop
