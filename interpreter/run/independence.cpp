#include "interpreter/run/independence.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/parallel.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"
#include "runtime/value/write_log.hpp"

namespace hoplop {
namespace {

using Is = IndexFormula::Is;

struct Interval {
  double low = -infinity;
  double high = infinity;

  static Interval point(double x) { return std::isfinite(x) ? Interval{x, x} : Interval{}; }
  bool is_point() const { return low == high; }
  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool is_apart_from(Interval other) const { return high < other.low || other.high < low; }
  bool operator==(const Interval&) const = default;
};

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

template <class Operation>
Interval over_corners(Interval a, Interval b, Operation f) {
  if (a.is_point() && b.is_point()) return Interval::point(f(a.low, b.low));
  if (!a.is_finite() || !b.is_finite()) return {};
  return hull(hull(Interval::point(f(a.low, b.low)), Interval::point(f(a.low, b.high))),
              hull(Interval::point(f(a.high, b.low)), Interval::point(f(a.high, b.high))));
}

double truncate(double x) { return std::abs(x) < 0x1p62 ? static_cast<double>(truncate_to_integer(x)) : x; }

Interval modulo(Interval a, Interval b) {
  const auto is_whole = [](Interval x) { return x.is_point() && x.low == std::trunc(x.low); };
  return is_whole(a) && is_whole(b) ? Interval::point(std::fmod(a.low, b.low)) : Interval{};
}

Interval dimension(const Value& value, Is which) {
  const auto of = [&](Index rows, Index cols) {
    return Interval::point(static_cast<double>(which == Is::Rows ? rows : which == Is::Cols ? cols : rows * cols));
  };
  if (value.is_matrix()) return of(value.matrix().rows(), value.matrix().cols());
  if (value.kind() == Kind::Frame) return of(value.as<Frame>().rows(), value.as<Frame>().cols());
  if (value.kind() == Kind::Internal) return of(value.as<WriteLog>().rows, value.as<WriteLog>().cols);
  return value.kind() == Kind::List ? of(value.as<List>().size(), 1) : Interval{};
}

// In an enclosing parfor, other workers may be writing to an alias.
Interval cell(const Value& value, Interval row, Interval col) {
  if (!value.is_matrix() || value.matrix().is_remote() || value.matrix().writes_through()) return {};
  const Matrix& x = value.matrix();
  const auto position = [](Interval index, Index size) {
    return size == 1 ? 1 : index.is_point() ? truncate_to_integer(index.low) : 0;
  };
  const Index r = position(row, x.rows()), c = position(col, x.cols());
  return r >= 1 && r <= x.rows() && c >= 1 && c <= x.cols() ? Interval::point(x.at(r - 1, c - 1)) : Interval{};
}

// Doubles stand in for integers here, which is exact for any index that a matrix can have.
Interval evaluate(const IndexFormula& formula, Interval a, Interval b, double iteration, const Value* frame) {
  switch (formula.is) {
    case Is::Anything:
      return {};
    case Is::Iteration:
      return {iteration, iteration};
    case Is::Constant:
      return Interval::point(formula.constant);
    case Is::Variable:
      return frame[formula.slot].is_number() ? Interval::point(frame[formula.slot].number()) : Interval{};
    case Is::Rows:
    case Is::Cols:
    case Is::Length:
      return dimension(frame[formula.slot], formula.is);
    case Is::Cell:
      return cell(frame[formula.slot], a, b);
    case Is::Add:
      return over_corners(a, b, std::plus());
    case Is::Subtract:
      return over_corners(a, b, std::minus());
    case Is::Multiply:
      return over_corners(a, b, std::multiplies());
    case Is::Divide:
      return b.is_apart_from({0, 0}) ? over_corners(a, b, std::divides()) : Interval{};
    case Is::Modulo:
      return modulo(a, b);
    case Is::Min:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Is::Max:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Is::Between:
      return hull(a, b);
    case Is::Range:
      return {std::min(a.low, b.high), std::max(a.low, b.high)};
    case Is::Truncate:
      return {truncate(a.low), truncate(a.high)};
    case Is::Floor:
      return {std::floor(a.low), std::floor(a.high)};
    case Is::Ceil:
      return {std::ceil(a.low), std::ceil(a.high)};
  }
  return {};
}

// Rows and columns.
using Box = std::array<Interval, 2>;

inline Box hull(const Box& a, const Box& b) { return {hull(a[0], b[0]), hull(a[1], b[1])}; }

// Two accesses, of which at least one writes, never meet in different iterations if all that one touches is apart
// from all that the other does, or if the box around both moves on steadily and never overlaps an earlier one.
class Pair {
 public:
  Pair(const Access& first, const Access& second) : accesses_{&first, &second} {}

  // Takes the values of the formulas in one more iteration.
  void add(const std::vector<Interval>& values, bool is_first_iteration) {
    Box touched[2];
    for (const int i : {0, 1}) {
      touched[i] = {values[accesses_[i]->span[0]], values[accesses_[i]->span[1]]};
      ever_[i] = is_first_iteration ? touched[i] : hull(ever_[i], touched[i]);
    }
    const Box now = hull(touched[0], touched[1]);
    if (!is_first_iteration) directions_ &= directions_between(before_, now);
    before_ = now;
  }

  // Takes a run of iterations that starts with this one's last.
  void add(const Pair& later) {
    for (const int i : {0, 1}) ever_[i] = hull(ever_[i], later.ever_[i]);
    directions_ &= later.directions_;
  }

  bool never_meets() const {
    return directions_ != 0 || ever_[0][0].is_apart_from(ever_[1][0]) || ever_[0][1].is_apart_from(ever_[1][1]);
  }

 private:
  // One bit for each of: rising or falling, by rows and then columns or the other way round.
  static unsigned directions_between(const Box& before, const Box& now) {
    unsigned directions = 0;
    for (const int major : {0, 1}) {
      const int moving = before[major] == now[major] ? 1 - major : major;
      if (now[moving].low > before[moving].high) directions |= 1U << (2 * major);
      if (now[moving].high < before[moving].low) directions |= 2U << (2 * major);
    }
    return directions;
  }

  std::array<const Access*, 2> accesses_;
  Box ever_[2];
  Box before_;
  unsigned directions_ = 0b1111;
};

bool share_iteration_index(const Access& a, const Access& b) {
  return (a.span[0] == IndexFormula::iteration && b.span[0] == IndexFormula::iteration) ||
         (a.span[1] == IndexFormula::iteration && b.span[1] == IndexFormula::iteration);
}

}  // namespace

bool has_disjoint_accesses(const ParforPlan& plan, const SharedVariable& variable, const LoopRange& range,
                           const Value* frame) {
  std::vector<Pair> pairs;
  for (const Access& write : variable.accesses)
    for (const Access& other : variable.accesses)
      if (write.writes && (!other.writes || &other <= &write) && !share_iteration_index(write, other))
        pairs.emplace_back(write, other);
  if (pairs.empty()) return true;
  // A loop with more iterations than cells to write is most likely about to fail, which it should do at once.
  const auto last = static_cast<Index>(range.last_iteration);
  if (static_cast<double>(last) > std::max(dimension(frame[variable.slot], Is::Length).high, 1e6)) return false;

  const auto follow = [&](Extent part) {
    std::vector<Pair> followed = pairs;
    std::vector<Interval> values(plan.formulas.size());
    for (Index i = part.begin; i <= part.end; ++i) {
      for (std::size_t id = 0; const IndexFormula& formula : plan.formulas)
        values[id++] = evaluate(formula, values[formula.a], values[formula.b], static_cast<double>(range.at(i)), frame);
      for (Pair& pair : followed) pair.add(values, i == part.begin);
    }
    return followed;
  };
  const auto join = [](std::vector<Pair>& earlier, const std::vector<Pair>& later) {
    for (std::size_t i = 0; i < earlier.size(); ++i) earlier[i].add(later[i]);
  };
  const auto holds_up_to = [&](Index end) {
    return std::ranges::all_of(parallel_reduce({0, end}, 4096, follow, join), &Pair::never_meets);
  };
  // Most dependencies show in the first few iterations.
  return holds_up_to(std::min<Index>(last, 4)) && holds_up_to(last);
}

}  // namespace hoplop
