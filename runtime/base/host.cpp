#include "runtime/base/host.hpp"

#include <fcntl.h>
#include <fmt/format.h>  // Not core.h: Clang cannot link format_to_n from a library that g++ has built.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>

namespace hoplop {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr std::string_view cgroup_mounts = "/sys/fs/cgroup";

// Ends with a zero byte.
using Text = std::array<char, 4096>;

// Empty if the file cannot be read.
Text read_text(const char* path) {
  Text text{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  if (read(file, text.data(), text.size() - 1) < 0) text[0] = 0;
  close(file);
  return text;
}

double limit_if_positive(double number) { return number > 0 ? number : unlimited; }

struct Cgroup {
  std::string_view mounts;
  std::string_view controllers;  // None in version 2.
  std::string_view path;

  // The two numbers in one of its files. "max" and missing ones are 0.
  std::array<double, 2> numbers(std::string_view file) const {
    Text name{};
    fmt::format_to_n(name.data(), name.size() - 1, "{}/{}{}/{}", mounts, controllers, path, file);
    std::array<double, 2> found{};
    std::sscanf(read_text(name.data()).data(), "%lf %lf", &found[0], &found[1]);
    return found;
  }
  double limit(std::string_view file) const { return limit_if_positive(numbers(file)[0]); }
};

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

bool serves(std::string_view controllers, std::string_view wanted) {
  if (controllers.empty()) return true;
  while (!controllers.empty())
    if (take_until(controllers, ',') == wanted) return true;
  return false;
}

// Ancestors bind too. The walk ends at the root of the mount, which is where a container sees its own group.
double tightest(std::string_view membership, std::string_view mounts, std::string_view controller,
                double (*limit_of)(const Cgroup&)) {
  double least = unlimited;
  while (!membership.empty()) {
    std::string_view line = take_until(membership, '\n');
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (!serves(controllers, controller)) continue;
    for (std::size_t end = line.size(); end != std::string_view::npos; end = line.rfind('/')) {
      line = line.substr(0, end);
      if (line != "/") least = std::min(least, limit_of({mounts, controllers, line}));
    }
  }
  return least;
}

double slurm_memory_limit() {
  const double per_node = number_in_environment("SLURM_MEM_PER_NODE");
  const double by_cpus = number_in_environment("SLURM_MEM_PER_CPU") * number_in_environment("SLURM_CPUS_ON_NODE");
  return 0x1p20 * limit_if_positive(per_node > 0 ? per_node : by_cpus);
}

double soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? unlimited
                                                                             : static_cast<double>(limit.rlim_cur);
}

}  // namespace

double cgroup_memory_limit(std::string_view membership, std::string_view mounts) {
  return tightest(membership, mounts, "memory", [](const Cgroup& group) {
    if (!group.controllers.empty()) return group.limit("memory.limit_in_bytes");
    return std::min(group.limit("memory.max"), group.limit("memory.high"));
  });
}

double cgroup_cpu_limit(std::string_view membership, std::string_view mounts) {
  return tightest(membership, mounts, "cpu", [](const Cgroup& group) {
    auto [quota, period] = group.numbers(group.controllers.empty() ? "cpu.max" : "cpu.cfs_quota_us");
    if (quota <= 0) return unlimited;
    if (!group.controllers.empty()) period = group.numbers("cpu.cfs_period_us")[0];
    return quota / period;
  });
}

double number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text ? static_cast<double>(std::strtoll(text, nullptr, 10)) : 0;
}

MemoryLimit job_memory_limit() {
  static const MemoryLimit limit = std::min(
      {MemoryLimit{static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize(), "the machine has"},
       MemoryLimit{slurm_memory_limit(), "Slurm allows"},
       MemoryLimit{cgroup_memory_limit(read_text("/proc/self/cgroup").data(), cgroup_mounts), "the cgroup allows"}});
  return limit;
}

MemoryLimit data_limit() {
  static const double bytes = soft_limit(RLIMIT_DATA);
  return {bytes, "ulimit -d allows"};
}

MemoryLimit address_limit() {
  static const double bytes = soft_limit(RLIMIT_AS);
  return {bytes, "ulimit -v allows"};
}

double job_cpu_limit() {
  return std::min(limit_if_positive(number_in_environment("SLURM_CPUS_ON_NODE")),
                  cgroup_cpu_limit(read_text("/proc/self/cgroup").data(), cgroup_mounts));
}

Resident resident_memory() {
  static const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 160> text{};
  long all = 0, of_files = 0;
  if (pread(file, text.data(), text.size() - 1, 0) > 0) std::sscanf(text.data(), "%*s %ld %ld", &all, &of_files);
  const double page = getpagesize();
  return {HOPLOP_SANITIZED ? 0 : page * static_cast<double>(all - of_files), page * static_cast<double>(of_files)};
}

}  // namespace hoplop
