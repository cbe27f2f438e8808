#include "interpreter/run/progress_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "runtime/base/attention.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/progress.hpp"
#include "runtime/text/output.hpp"

namespace hoplop {
namespace {

constexpr std::size_t most_loops = 2;
constexpr double seconds_before_showing = 1;

std::string describe_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{:.1f} h", seconds / 3600) : fmt::format("{:.0f} days", seconds / 86'400);
}

std::string time_so_far_and_left(double so_far, double left) {
  return describe_time(so_far) + (left >= 0 && left != infinity ? ", about " + describe_time(left) + " left" : "");
}

// The steps from where a back edge leads up to where it starts.
struct Loop {
  const Step* first;
  const Step* last;

  bool holds(const Step* step) const { return step >= first && step <= last; }
  bool operator==(const Loop&) const = default;
};

// The outer ones first.
std::vector<Loop> loops_of(const Function& function) {
  std::vector<Loop> loops;
  for (const Step& step : function.steps)
    if (const std::int32_t target = step.edges[0].target; target != Edge::nowhere && &function.steps[target] <= &step)
      loops.push_back({&function.steps[target], &step});
  std::ranges::reverse(loops);
  return loops;
}

// One run of a loop, as far as it was seen.
struct Sighting {
  Loop loop;
  std::size_t depth;
  std::string label;
  Moment began = this_moment();
  // Of a `for`.
  std::int64_t current = 0, last = 0;
  double left = 0, left_at_first = 0;  // Iterations, with the current one.
  Moment advanced = began;

  bool counts() const { return loop.last->loop_state != no_slot; }

  std::string text() const {
    if (!counts()) return fmt::format("{}, {}", label, describe_time(seconds_since(began)));
    const double each = std::chrono::duration<double>(advanced - began).count() / (left_at_first - left);
    const double seconds_left = std::max(left * each - seconds_since(advanced), (left - 1) * each);
    return fmt::format("{} = {} of {}, {}", label, current, last,
                       time_so_far_and_left(seconds_since(began), seconds_left));
  }
};

Sighting sight(const Loop& loop, std::size_t depth, const Machine::Call& call) {
  const Location where = loop.last->where != Location::Unknown ? loop.last->where : location_of(*loop.first);
  Sighting now{loop, depth, short_place(where) + ": "};
  now.label += now.counts() ? call.function->variable_names[loop.last->results[0]] : "while";
  if (!now.counts()) return now;
  const Value* const state = call.frame + loop.last->loop_state;
  now.current = state[0].integer();
  now.last = state[1].integer();
  now.left = now.left_at_first = (state[1].number() - state[0].number()) / state[2].number() + 1;
  return now;
}

struct Seen {
  std::mutex mutex;
  std::vector<Sighting> sightings;
  std::unordered_map<const Function*, std::vector<Loop>> loops;
};

Seen& seen() {
  static Seen& instance = *new Seen;
  return instance;
}

// A loop has begun anew if it went backwards, or if the one around it has moved on.
void carry_over(std::span<const Sighting> earlier, std::span<Sighting> later) {
  for (std::size_t i = 0; i < std::min(earlier.size(), later.size()); ++i) {
    const Sighting& old = earlier[i];
    Sighting& now = later[i];
    if (now.loop != old.loop || now.depth != old.depth || now.left > old.left || now.last != old.last) return;
    now.began = old.began;
    now.left_at_first = old.left_at_first;
    if (now.left != old.left) return;
    now.advanced = old.advanced;
  }
}

bool has_operator_at(const Step& step, Location where) {
  const auto has_it = [&](const hops::Statement& statement) {
    return std::ranges::count(statement.terms, where, &hops::Term::where) > 0;
  };
  return step.block && std::ranges::any_of(step.block->block().statements, has_it);
}

// A machine in a long operator does not answer, and may have left the loops that it last told of.
bool is_still_on(const Sighting& sighting, std::span<const Machine::Call> calls, Location running) {
  if (!attention::is_wanted(attention::Progress)) return true;
  if (sighting.depth >= calls.size()) return false;
  const Step* const step = calls[sighting.depth].step;
  if (sighting.depth + 1 < calls.size() || (step->parfor && Activity::current())) return sighting.loop.holds(step);
  return std::any_of(sighting.loop.first, sighting.loop.last + 1,
                     [&](const Step& one) { return has_operator_at(one, running); });
}

std::string describe_activity(const Activity::State& activity) {
  if (activity.done == 0) return fmt::format("{}, {}", activity.label, describe_time(seconds_since(activity.began)));
  const double share = static_cast<double>(activity.done) / static_cast<double>(activity.total);
  return fmt::format(
      "{} {:.0f}%, {}", activity.label, std::floor(100 * share),
      time_so_far_and_left(seconds_since(activity.began), seconds_since(activity.pass_began) * (1 / share - 1)));
}

}  // namespace

std::string short_place(Location where) { return std::filesystem::path(source_map().describe(where)).filename(); }

void note_loops(std::span<const Machine::Call> calls) {
  const std::lock_guard lock(seen().mutex);
  std::vector<Sighting> sightings;
  for (std::size_t depth = 0; depth < calls.size(); ++depth) {
    const auto [known, is_new] = seen().loops.try_emplace(calls[depth].function);
    if (is_new) known->second = loops_of(*calls[depth].function);
    for (const Loop& loop : known->second)
      if (sightings.size() < most_loops && loop.holds(calls[depth].step))
        sightings.push_back(sight(loop, depth, calls[depth]));
  }
  carry_over(seen().sightings, sightings);
  seen().sightings = std::move(sightings);
}

void forget_loops() {
  if (!Activity::is_followed) return;
  const std::lock_guard lock(seen().mutex);
  seen().sightings.clear();
  seen().loops.clear();
}

void update_progress_line() {
  std::vector<std::string> parts;
  Machine::look_into_main([&](std::span<const Machine::Call> calls, Location running) {
    const std::lock_guard lock(seen().mutex);
    for (const Sighting& sighting : seen().sightings)
      if (seconds_since(sighting.began) >= seconds_before_showing && is_still_on(sighting, calls, running))
        parts.push_back(sighting.text());
  });
  if (const auto activity = Activity::current(); activity && seconds_since(activity->began) >= seconds_before_showing)
    parts.push_back(describe_activity(*activity));
  show_status_line(fmt::format("{}", fmt::join(parts, " | ")));
  attention::request(attention::Progress);
}

}  // namespace hoplop
