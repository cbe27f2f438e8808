#pragma once

#include <string_view>

// What the machine, its cgroups, Slurm and rlimits allow. Nothing here allocates, so the allocator may ask.
namespace hoplop {

struct MemoryLimit {
  double bytes;
  const char* source;  // For messages: "the cgroup allows".

  bool operator<(const MemoryLimit& other) const { return bytes < other.bytes; }
};

// The tightest limit on the memory of all of this job's processes on this machine.
MemoryLimit job_memory_limit();
// The limits of this process alone, or infinity: on its private memory, and on all that it maps.
MemoryLimit data_limit();
MemoryLimit address_limit();

// The CPUs that a cgroup's quota and Slurm give all of this job's processes on this machine, or infinity.
double job_cpu_limit();

// The tightest limits along a process's cgroups of either version, given the text of /proc/PID/cgroup and the folder
// under which they are mounted. Infinity if there is none.
double cgroup_memory_limit(std::string_view membership, std::string_view mounts);
double cgroup_cpu_limit(std::string_view membership, std::string_view mounts);

// The number that an environment variable starts with, or 0.
double number_in_environment(const char* name);

// The bytes of this process that are in memory now.
struct Resident {
  double anonymous = 0;
  double of_files = 0;
};
Resident resident_memory();

// Under the address sanitizer most memory is its own, so the heap is neither measured nor cached.
#if defined(__SANITIZE_ADDRESS__)
#define HOPLOP_SANITIZED 1
#elif defined(__has_feature)
#define HOPLOP_SANITIZED __has_feature(address_sanitizer)
#else
#define HOPLOP_SANITIZED 0
#endif

}  // namespace hoplop
