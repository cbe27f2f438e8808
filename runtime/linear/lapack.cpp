#include "runtime/linear/lapack.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <lapack.h>

#include <algorithm>
#include <climits>

#include "runtime/base/borrowed_cpus.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop {
namespace {

// Starting and stopping OpenBLAS's threads is repaid from a few milliseconds of work.
constexpr double least_flops_for_threads = 2e8;

int lapack_size(double size) {
  if (size > INT_MAX) throw Error("this matrix is too large for LAPACK, whose sizes end at 2^31");
  return static_cast<int>(size);
}

// Calls `routine(work, &size)` twice: to ask for the best size of the workspace, and to run.
template <class Routine>
void with_workspace(const Routine& routine) {
  double best = 0;
  int size = -1;
  routine(&best, &size);
  size = std::max(lapack_size(best), 1);
  Buffer<double> work(size);
  routine(work.data(), &size);
}

void expect_convergence(int info) {
  if (info != 0) throw Error("the decomposition of this matrix did not converge");
}

}  // namespace

ColumnMajor::ColumnMajor(double* cells, Index row_count, Index col_count)
    : data(cells),
      rows(lapack_size(static_cast<double>(row_count))),
      cols(lapack_size(static_cast<double>(col_count))),
      step(std::max(rows, 1)) {}

// The Fortran routines end with the lengths of their character arguments.
struct Lapack::Routines {
  static const Routines& loaded() {
    static const Routines routines;
    return routines;
  }

  Routines() { park_threads(); }

  // OpenBLAS's idle threads spin for a tenth of a second, on the cores that our own pool needs.
  void park_threads() const {
    openblas_set_num_threads(1);
    if (end_threads) end_threads();
  }

  static void* open() {
    void* handle = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (!handle) throw Error("linear algebra needs OpenBLAS, which could not be loaded: {}", dlerror());
    return handle;
  }

  void* find(const char* name) const {
    void* routine = dlsym(library, name);
    if (!routine) throw Error("the installed OpenBLAS lacks {}: it must be built with LAPACK", name);
    return routine;
  }

  void* library = open();
  int (*end_threads)() = reinterpret_cast<int (*)()>(dlsym(library, "blas_thread_shutdown_"));
#define HOPLOP_ROUTINE(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
  HOPLOP_ROUTINE(openblas_set_num_threads);
  HOPLOP_ROUTINE(dsyevd_);
  HOPLOP_ROUTINE(dgeev_);
  HOPLOP_ROUTINE(dgesdd_);
#undef HOPLOP_ROUTINE
};

Lapack::Lapack(double flops)
    : routines_(Routines::loaded()),
      lends_threads_(flops >= least_flops_for_threads && own_thread_count() > 1 && !inside_parallel_work()) {
  if (lends_threads_) routines_.openblas_set_num_threads(own_thread_count());
}

Lapack::~Lapack() {
  if (lends_threads_) routines_.park_threads();
}

void Lapack::symmetric_eigen(ColumnMajor a, double* values) const {
  lapack_size(2.0 * a.rows * (a.rows + 4));  // LAPACK's own count of its workspace would wrap around.
  const int index_count = 3 + 5 * a.rows;
  Buffer<int> indexes(index_count);
  int info = 0;
  with_workspace([&](double* work, const int* size) {
    routines_.dsyevd_("V", "L", &a.rows, a.data, &a.step, values, work, size, indexes.data(), &index_count, &info, 1,
                      1);
  });
  expect_convergence(info);
}

void Lapack::general_eigen(ColumnMajor a, double* real_parts, ColumnMajor vectors) const {
  Buffer<double> imaginary_parts(a.rows);
  int info = 0;
  with_workspace([&](double* work, const int* size) {
    routines_.dgeev_("N", "V", &a.rows, a.data, &a.step, real_parts, imaginary_parts.data(), nullptr, &a.step,
                     vectors.data, &vectors.step, work, size, &info, 1, 1);
  });
  expect_convergence(info);
}

void Lapack::singular_values(ColumnMajor a, ColumnMajor u, double* values, ColumnMajor v_transposed) const {
  lapack_size(4.0 * u.cols * (u.cols + 2));  // As in symmetric_eigen.
  Buffer<int> indexes(Index{8} * u.cols);
  int info = 0;
  with_workspace([&](double* work, const int* size) {
    routines_.dgesdd_("S", &a.rows, &a.cols, a.data, &a.step, values, u.data, &u.step, v_transposed.data,
                      &v_transposed.step, work, size, indexes.data(), &info, 1);
  });
  expect_convergence(info);
}

}  // namespace hoplop
