#include "lops/timeline.hpp"

#include <algorithm>
#include <utility>

namespace hoplop::lops {
namespace {

void add_part(Timeline::Bin& bin, Timeline::Part part) {
  if (part.seconds <= 0) return;
  auto* place = std::ranges::find(bin, part.activity, &Timeline::Part::activity);
  if (place == bin.end()) {
    auto* smallest = std::ranges::min_element(bin.begin() + 1, bin.end(), {}, &Timeline::Part::seconds);
    if (smallest->seconds < part.seconds) std::swap(*smallest, part);
    place = bin.begin();
  }
  place->seconds += part.seconds;
}

void add_bin(Timeline::Bin& bin, const Timeline::Bin& more) {
  for (const Timeline::Part& part : more) add_part(bin, part);
}

}  // namespace

void Timeline::widen() {
  for (std::size_t i = 1; i < bin_count; ++i) add_bin(bins_[i / 2], std::exchange(bins_[i], {}));
  bin_seconds_ *= 2;
}

void Timeline::cover(double seconds) {
  while (seconds >= bin_seconds_ * bin_count) widen();
}

void Timeline::add(Location activity, double from, double to, double share) {
  cover(to);
  for (auto i = static_cast<std::size_t>(std::max(from, 0.0) / bin_seconds_); i < bin_count; ++i) {
    const double start = static_cast<double>(i) * bin_seconds_;
    if (start >= to) break;
    const double overlap = std::min(to, start + bin_seconds_) - std::max(from, start);
    add_part(bins_[i], {activity, static_cast<float>(overlap * share)});
  }
}

void Timeline::add(Timeline other) {
  while (bin_seconds_ < other.bin_seconds_) widen();
  while (other.bin_seconds_ < bin_seconds_) other.widen();
  for (std::size_t i = 0; i < bin_count; ++i) add_bin(bins_[i], other.bins_[i]);
}

}  // namespace hoplop::lops
