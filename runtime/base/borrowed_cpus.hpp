#pragma once

#include <sched.h>

// A process may work on more CPUs than its own while the processes that own them are idle.
namespace hoplop {

// Names all the CPUs, its own too, and the threads to run on them. Call it before any parallel work.
void offer_cpus(const cpu_set_t& cpus, int threads);

// These change `thread_count()`, so they are for the main thread, outside parallel work. They do nothing unless there
// is an offer.
void borrow_cpus();
void return_cpus();

// What `thread_count()` is while nothing is borrowed.
int own_thread_count();

}  // namespace hoplop
