#include "mpi_backend/jobs/handle.hpp"

#include "mpi_backend/blocked/blocked.hpp"
#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/jobs/driver.hpp"

namespace hoplop::mpi {

Handle::~Handle() { driver_.free_later(id_); }

FrameHandle::~FrameHandle() { driver_.free_later(id_); }

Frame FrameHandle::fetch() const {
  if (!kept_) kept_ = driver_.fetch(id_, {}).as<Frame>();
  return *kept_;
}

hops::Facts Handle::facts_of_part(Region region) const {
  hops::Facts part = facts_;
  part.rows = region.rows.size();
  part.cols = region.cols.size();
  part.nonzeros = facts_.density() * part.cells();
  return part;
}

// The stretch doubles for as long as the walk goes on, up to a size that stays in the cache.
Region Handle::with_read_ahead(Region region) const {
  constexpr double most_bytes = 1 << 19;
  const bool walks_on =
      kept_ && region.rows.begin >= kept_region_.rows.begin && region.rows.begin <= kept_region_.rows.end;
  const Region rows{region.rows, {0, facts_.cols}};
  const double bytes = facts_of_part(rows).bytes();
  if (!walks_on || cells_in(region) == 0 || bytes > most_bytes / 2) return region;
  const Index times =
      std::min(ceil_div(2 * kept_region_.rows.size(), region.rows.size()), static_cast<Index>(most_bytes / bytes));
  return {
      {region.rows.begin, std::min(facts_.rows, region.rows.begin + std::max<Index>(times, 1) * region.rows.size())},
      rows.cols};
}

Matrix Handle::fetch_part(Region region) const {
  if (kept_ && overlap(region, kept_region_) == region) return cut_out(*kept_, relative(region, kept_region_));
  const Region wanted = with_read_ahead(region);
  const hops::Facts facts = facts_of_part(wanted);
  check_fits_in_one_process(facts);
  kept_.reset();
  const Matrix fetched = driver_.fetch(id_, wanted).matrix();
  if (facts.bytes() <= broadcast_limit()) kept_ = fetched;
  kept_region_ = wanted;
  return cut_out(fetched, relative(region, wanted));
}

}  // namespace hoplop::mpi
