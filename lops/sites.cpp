#include "lops/sites.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

namespace hoplop::lops {
namespace {

struct Registry {
  LinesOf lines_of;
  std::mutex mutex;
  std::deque<Site> sites = {Site{}};  // The first is `no_site`.
  std::map<std::pair<std::string_view, Location>, SiteId> named;

  SiteId add(Site site) {
    sites.push_back(std::move(site));
    return static_cast<SiteId>(sites.size() - 1);
  }
};

Registry* registry = nullptr;

Site site_at(std::string_view name, Location where, const Lop* lop) {
  if (where == Location::Unknown) return {name, where, lop, {}};
  return {name, where, lop, {{registry->lines_of(where)}}};
}

Site site_for(const Lop& lop) {
  if (!lop.fused) return site_at(lop.is_job() ? "MPI job overhead" : lop.name(), lop.where, &lop);
  Site site{lop.name(), lop.where, &lop, {}};
  const std::vector<double> parts = parts_of_members(lop);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == 0) continue;
    const Location where = lop.fused->members[i].where;
    std::vector<Location> lines = registry->lines_of(where == Location::Unknown ? lop.where : where);
    if (const auto same = std::ranges::find(site.shares, lines, &Site::Share::lines); same != site.shares.end())
      same->part += parts[i];
    else
      site.shares.push_back({std::move(lines), parts[i]});
  }
  return site;
}

}  // namespace

void enable_profiling(LinesOf lines_of) {
  static auto* const instance = new Registry{lines_of};
  registry = instance;
  is_profiling = true;
}

const Site& site_of(SiteId id) {
  const std::lock_guard lock(registry->mutex);
  return registry->sites[id];
}

SiteId site_count() {
  const std::lock_guard lock(registry->mutex);
  return static_cast<SiteId>(registry->sites.size());
}

SiteId add_site(const Lop& lop) {
  const std::lock_guard lock(registry->mutex);
  const SiteId id = registry->add(site_for(lop));
  if (lop.is_job())
    for (const Lop& member : lop.job->listing) registry->add(site_for(member));
  return id;
}

SiteId add_scalar_site(const Lop& lop, SiteId previous) {
  if (lop.where == Location::Unknown) return previous;
  Site site = site_at(scalar_site, lop.where, &lop);
  const std::lock_guard lock(registry->mutex);
  const Site& before = registry->sites[previous];
  return before.name == scalar_site && before.shares[0].lines == site.shares[0].lines ? previous
                                                                                      : registry->add(std::move(site));
}

SiteId named_site(std::string_view name, Location where) {
  const std::lock_guard lock(registry->mutex);
  SiteId& id = registry->named[{name, where}];
  if (id == no_site) id = registry->add(site_at(name, where, nullptr));
  return id;
}

}  // namespace hoplop::lops
