#include "runtime/io/in_order.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include "runtime/base/attention.hpp"

namespace hoplop::io {

void parallel_each_in_order(Index count, FunctionRef<void(Index)> body) {
  std::atomic<Index> next = 0;
  std::mutex failing;
  Index first_failure = count;
  std::exception_ptr failure;
  Pass progress(count);
  // Items are handed out in order, so all that precede a failure have begun, and the file is read front to back.
  parallel_each(std::min<Index>(count, thread_count()), [&](Index /*worker*/) {
    for (Index i = next++; i < count; i = next++) {
      try {
        attention::stop_if_interrupted();
        body(i);
        progress.advance();
      } catch (...) {
        next = count;
        const std::lock_guard lock(failing);
        if (i > first_failure) return;
        first_failure = i;
        failure = std::current_exception();
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hoplop::io
