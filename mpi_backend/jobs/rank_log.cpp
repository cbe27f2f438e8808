#include "mpi_backend/jobs/rank_log.hpp"

#include "lops/statistics.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/base/spill.hpp"

namespace hoplop::mpi {

void RankLog::begin(Location activity) {
  if (!lops::is_profiling) return;
  end();
  activity_ = activity;
}

void RankLog::end() {
  if (!lops::is_profiling) return;
  const double now = std::chrono::duration<double>(Clock::now() - origin_).count();
  const double waited = world::traffic().seconds_waited - waited_before_;
  if (activity_) {
    profile_.timeline.add(*activity_, since_, now - waited);
    profile_.timeline.add(lops::activity::waiting, now - waited, now);
    profile_.seconds_at_work += now - since_ - waited;
    profile_.seconds_waited += waited;
  }
  activity_.reset();
  since_ = now;
  waited_before_ = world::traffic().seconds_waited;
}

std::vector<Value> RankLog::gather() {
  profile_.bytes_sent = world::traffic().bytes_sent;
  profile_.peak_bytes = lops::peak_resident_bytes();
  profile_.spilled_bytes = static_cast<double>(peak_spilled_bytes());
  if (!world::is_driver())
    for (const lops::SiteCost& site : lops::take_profile().sites) profile_.work += site.work;
  std::vector<std::string> mail(world::size());
  const world::Bytes bytes = world::bytes_of(&profile_, 1);
  mail[0].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  mail = exchange(std::move(mail));
  return {std::make_move_iterator(mail.begin()), std::make_move_iterator(mail.end())};
}

}  // namespace hoplop::mpi
