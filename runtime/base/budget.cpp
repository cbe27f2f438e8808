#include "runtime/base/budget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include "runtime/base/scratch.hpp"

namespace hoplop {
namespace {

// Shares of a limit. The rest is for code, page tables, and the pages of files on their way to the disk.
constexpr double default_share = 0.8;
constexpr double largest_share = 0.9;
constexpr double safe_share = 0.95;

std::atomic<double> chosen_budget = 0;
std::atomic<double> planning_limit = std::numeric_limits<double>::infinity();
std::atomic<int> sharing_processes = 1;

MemoryLimit resident_limit() { return std::min(job_memory_limit(), data_limit()); }

}  // namespace

bool budget_is_set() { return chosen_budget > 0; }
void set_memory_budget(double bytes) { chosen_budget = bytes; }
void share_memory_among(int processes) { sharing_processes = processes; }
void plan_within(double bytes) { planning_limit = bytes; }

double resident_budget() {
  if (budget_is_set()) return std::min<double>(chosen_budget, largest_share * resident_limit().bytes);
  return default_share * std::min(job_memory_limit().bytes / sharing_processes, data_limit().bytes);
}

// Spilled data takes addresses too, so their limit bears on plans only.
double memory_budget() {
  return std::min<double>({resident_budget(), default_share * address_limit().bytes, planning_limit});
}

MemoryLimit memory_limit() { return std::min(resident_limit(), address_limit()); }

bool is_safely_resident(double bytes) { return bytes <= safe_share * resident_limit().bytes; }

bool can_hold(double bytes) {
  return bytes <= address_limit().bytes && (is_safely_resident(bytes) || is_safely_resident(bytes - scratch_room()));
}

std::string describe_shortage(double needed, double in_use) {
  return fmt::format("out of memory: this needs {} more; {} are in use, and {} {}", describe_bytes(needed),
                     describe_bytes(in_use), memory_limit().source, describe_bytes(memory_limit().bytes));
}

const char* message_of(const std::bad_alloc& failure) {
  return dynamic_cast<const OutOfMemory*>(&failure) ? failure.what() : "out of memory";
}

std::string describe_bytes(double bytes) {
  constexpr std::array units = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace hoplop
