#include "lops/statistics.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "lops/cluster.hpp"
#include "lops/settings.hpp"
#include "runtime/base/memory.hpp"

namespace hoplop::lops {
namespace {

struct Cost {
  double seconds = 0;
  std::int64_t calls = 0;
};

using Site = std::pair<std::string_view, Location>;

std::mutex costs_mutex;
std::map<Site, Cost>& costs() {
  static std::map<Site, Cost> instance;
  return instance;
}

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

}  // namespace

Stopwatch::~Stopwatch() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const std::lock_guard lock(costs_mutex);
  Cost& cost = costs()[{name_, where_}];
  cost.seconds += elapsed.count();
  ++cost.calls;
}

std::string statistics_report(int top) {
  std::vector<std::pair<Site, Cost>> sites(costs().begin(), costs().end());
  std::stable_sort(sites.begin(), sites.end(),
                   [](const auto& a, const auto& b) { return a.second.seconds > b.second.seconds; });
  sites.resize(std::min<std::size_t>(sites.size(), std::max(top, 0)));
  std::string text = fmt::format("Peak memory: {}\n{:>10} {:>9}  {:<24} {}\n", describe_bytes(peak_resident_bytes()),
                                 "seconds", "calls", "operator", "where");
  for (const auto& [site, cost] : sites)
    text += fmt::format("{:10.4f} {:9}  {:<24} {}\n", cost.seconds, cost.calls, site.first,
                        settings().describe_location(site.second));
  return cluster ? text + cluster->report() : text;
}

}  // namespace hoplop::lops
