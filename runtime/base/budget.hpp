#pragma once

#include <new>
#include <string>

#include "runtime/base/host.hpp"
#include "runtime/base/memory.hpp"

// How much memory this process may use. Plans follow `memory_budget` of memory.hpp.
namespace hoplop {

// The bytes that may stay in memory; more than that spills.
double resident_budget();
// Whether the user chose the budget.
bool budget_is_set();

// Divides the default budget among the processes of this job on this machine.
void share_memory_among(int processes);
// Makes plans follow a smaller budget, as that of another rank. It does not change what spills.
void plan_within(double bytes);

// Past this limit the process would be killed, or its requests refused.
MemoryLimit memory_limit();
// Whether so many bytes in memory leave the room that the system needs below that limit.
bool is_safely_resident(double bytes);
// Whether memory and scratch space together might hold so many bytes.
bool can_hold(double bytes);

// "out of memory: this needs 2 GB more; 7 GB are in use, and the cgroup allows 8 GB"
std::string describe_shortage(double needed, double in_use);

// What `new` throws. Keeping the message in place spares it an allocation.
class OutOfMemory final : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) { message.copy(message_, sizeof message_ - 1); }
  const char* what() const noexcept override { return message_; }

 private:
  char message_[200] = {};
};

// Starts with "out of memory", and gives the sizes where they are known.
const char* message_of(const std::bad_alloc& failure);

}  // namespace hoplop
