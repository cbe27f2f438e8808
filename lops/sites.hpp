#pragma once

#include "lops/profile.hpp"
#include "lops/statistics.hpp"

// The places that the profiler can charge time to. All threads share them, and they never change once added.
namespace hoplop::lops {

struct Site {
  // The part of the site's time that one line gets. Only a fused operator has several.
  struct Share {
    std::vector<Location> lines;  // As LinesOf gives them.
    double part = 1;
  };

  std::string_view name;
  Location where = Location::Unknown;
  const Lop* lop = nullptr;
  std::vector<Share> shares;
};

// The sites of a job's LOPs follow that of the job, in their order.
const Site& site_of(SiteId id);
SiteId site_count();

// The one site with this name at this place. The name must outlive the run.
SiteId named_site(std::string_view name, Location where);

}  // namespace hoplop::lops
