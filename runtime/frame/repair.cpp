#include "runtime/frame/repair.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/frame/cast.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/text/characters.hpp"

namespace hoplop::kernels {
namespace {

// Each pattern forgets more about a text than the one before.
enum Detail : std::uint8_t { Lengths, NoLengths, NoCase, NoPoints, NoBlanks };

char class_of(char c) {
  if (is_decimal_digit(c)) return '9';
  if (c >= 'A' && c <= 'Z') return 'A';
  if ((c >= 'a' && c <= 'z') || (c & 0x80)) return 'a';
  return is_white(c) ? ' ' : c == '.' || c == '-' ? c : '?';
}

// "Graz 12" is "Aaaa 99", then "Aa 9", and at last "a9".
std::string pattern_of(std::string_view text, Detail detail) {
  std::string pattern;
  for (const char c : text)
    if (starts_character(c)) pattern += class_of(c);
  const auto join_runs = [&](std::string_view classes) {
    const auto joins = [&](char a, char b) { return a == b && classes.find(a) != std::string_view::npos; };
    pattern.erase(std::unique(pattern.begin(), pattern.end(), joins), pattern.end());
  };
  if (detail == Lengths) return pattern;
  if (detail >= NoCase) std::ranges::replace(pattern, 'A', 'a');
  join_runs("9Aa .-?");
  if (detail >= NoPoints) {
    std::erase(pattern, '.');
    join_runs("9");
  }
  if (detail >= NoBlanks) {
    std::erase(pattern, ' ');
    join_runs("a");
  }
  return pattern;
}

void replace_odd_cells(FrameColumn& column, double threshold, std::string_view replacement) {
  for (const Detail detail : {Lengths, NoLengths, NoCase, NoPoints, NoBlanks}) {
    std::map<std::string, Index> counts;
    for (const FrameCell& cell : column.cells) ++counts[pattern_of(cell.text(), detail)];
    const auto usual = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (counts.empty() || static_cast<double>(usual->second) / static_cast<double>(column.cells.size()) <= threshold)
      continue;
    const FrameCell stand_in = column.mutable_arena().put(replacement);
    for (FrameCell& cell : std::span(column.mutable_cells(), column.cells.size()))
      if (pattern_of(cell.text(), detail) != usual->first) cell = stand_in;
    return;
  }
}

using Order = Smoothing::Order;

// The state of Holt and Winters' additive method. Lower orders leave the trend or the seasons at 0.
struct Components {
  double level = 0;
  double trend = 0;
  std::vector<double> seasons = {0};
};

// A line through the centred moving averages of two periods, and the seasons from what those leave.
Components first_seasons(std::span<const double> x, Index period) {
  const Index half = period / 2, count = 2 * (period - half);
  const double middle = static_cast<double>(count + 1) / 2, n = static_cast<double>(count);
  Components start{.seasons = std::vector<double>(period)};
  std::vector<double> terms(period);
  double window = std::accumulate(x.begin(), x.begin() + 2 * half, 0.0);
  for (Index i = 0; i < count; ++i) {
    const double first = x[i], last = x[i + 2 * half];
    window += last;
    const double average = (period % 2 == 0 ? window - (first + last) / 2 : window) / static_cast<double>(period);
    window -= first;
    start.level += average / n;
    start.trend += (static_cast<double>(i + 1) - middle) * average * 12 / (n * (n * n - 1));
    start.seasons[(i + half) % period] += x[i + half] - average;
    ++terms[(i + half) % period];
  }
  start.level -= start.trend * middle;
  std::ranges::transform(start.seasons, terms, start.seasons.begin(), std::divides());
  const double mean = std::accumulate(start.seasons.begin(), start.seasons.end(), 0.0) / static_cast<double>(period);
  for (double& season : start.seasons) season -= mean;
  return start;
}

Components first_components(std::span<const double> x, const Smoothing& how) {
  const Index needed = how.order == Order::Season ? 2 * how.period : how.order == Order::Trend ? 2 : 1;
  if (std::ssize(x) < needed || std::any_of(x.begin(), x.begin() + needed, [](double v) { return std::isnan(v); }))
    throw Error("this smoothing starts from the first {} values of each column, so none of them may be missing",
                needed);
  if (how.order == Order::Season) return first_seasons(x, how.period);
  return {x[0], how.order == Order::Trend ? x[1] - x[0] : 0};
}

// Overwrites the series, and gives the squared error of the forecasts. As in SystemDS, a value becomes the forecast
// that was made for it if there are seasons, and otherwise the forecast that is made from it.
double smooth(std::vector<double>& x, Components now, Order order, const double (&weights)[3]) {
  const auto blend = [&](double& old, double seen, int part) {
    old = weights[part] * seen + (1 - weights[part]) * old;
  };
  double error = 0;
  for (std::size_t i = now.seasons.size(); i < x.size(); ++i) {
    double& season = now.seasons[i % now.seasons.size()];
    const double level_before = std::exchange(now.level, now.level + now.trend);
    const double forecast = now.level + season, seen = std::isnan(x[i]) ? forecast : x[i];
    error += (seen - forecast) * (seen - forecast);
    blend(now.level, seen - season, 0);
    if (order >= Order::Trend) blend(now.trend, now.level - level_before, 1);
    if (order == Order::Season) blend(season, seen - now.level, 2);
    x[i] = order == Order::Season ? forecast : now.level + now.trend;
  }
  return error;
}

std::vector<double> best_smoothing(const std::vector<double>& x, const Smoothing& how) {
  constexpr double strides[] = {0.8191725134, 0.6710436067, 0.5497004779};  // Their multiples fill a cube evenly.
  const Components start = first_components(x, how);
  const bool searches = std::any_of(how.weights, how.weights + static_cast<int>(how.order) + 1,
                                    [](double weight) { return std::isnan(weight); });
  std::vector<double> best;
  double least_error = 0;
  for (Index trial = 0; trial == 0 || (searches && trial < how.trials); ++trial) {
    double weights[3];
    for (int i = 0; i < 3; ++i)
      weights[i] =
          std::isnan(how.weights[i]) ? std::fmod(0.5 + static_cast<double>(trial) * strides[i], 1) : how.weights[i];
    std::vector<double> smoothed = x;
    if (const double error = smooth(smoothed, start, how.order, weights); trial == 0 || error < least_error) {
      least_error = error;
      best = std::move(smoothed);
    }
  }
  return best;
}

double number_argument(std::string_view text) {
  const std::optional<double> number = parse_double(text);
  if (!number) throw Error("{} is not a number", in_quotes(text));
  return *number;
}

Smoothing parse_smoothing(std::string_view arguments) {
  constexpr std::string_view modes[] = {"single", "double", "triple"};
  const std::vector<std::string_view> words = split_at(arguments, ";");
  const auto* mode = words.size() == 6 ? std::ranges::find(modes, words[1]) : std::end(modes);
  if (mode == std::end(modes))
    throw Error("it takes TRIALS;MODE;PERIOD;ALPHA;BETA;GAMMA with the mode single, double or triple");
  const Smoothing how{static_cast<Order>(mode - modes),
                      truncate_to_integer(number_argument(words[2])),
                      {number_argument(words[3]), number_argument(words[4]), number_argument(words[5])},
                      truncate_to_integer(number_argument(words[0]))};
  if (how.order == Order::Season && (how.period < 2 || how.period > INT32_MAX))
    throw Error("the period must be from 2 to {}, but it is {}", INT32_MAX, how.period);
  return how;
}

std::optional<std::string_view> arguments_of(std::string_view call, std::string_view opening) {
  if (!call.starts_with(opening) || !call.ends_with(')')) return std::nullopt;
  return call.substr(opening.size(), call.size() - opening.size() - 1);
}

}  // namespace

Frame replace_odd_patterns(const Frame& frame, double threshold, std::string_view replacement) {
  Frame result = frame;
  for_each_column(frame, [&](Index c) {
    result.columns[c] = converted(frame.columns[c], ColumnType::String);
    replace_odd_cells(result.columns[c], threshold, replacement);
  });
  return result;
}

Frame smooth_columns(const Frame& frame, const Smoothing& how) {
  Frame result = frame;
  for_each_column(frame, [&](Index c) {
    std::vector<double> series(frame.rows());
    for (Index r = 0; r < frame.rows(); ++r) series[r] = number_at(frame, r, c, 0);
    result.columns[c] = FrameColumn(ColumnType::Fp64, frame.rows());
    std::ranges::transform(best_smoothing(series, how), result.columns[c].mutable_cells(), FrameCell::of_real);
  });
  return result;
}

std::optional<Frame> call_repair_method(const Frame& frame, std::string_view call) {
  if (const auto arguments = arguments_of(call, "UtilFunctions.exponentialMovingAverageImputation("))
    return smooth_columns(frame, parse_smoothing(*arguments));
  const auto arguments = arguments_of(call, "UtilFunctions.syntacticalPatternDiscovery(");
  if (!arguments) return std::nullopt;
  const std::size_t comma = arguments->find(',');
  if (comma == std::string_view::npos) throw Error("it takes THRESHOLD,REPLACEMENT");
  return replace_odd_patterns(frame, number_argument(arguments->substr(0, comma)), arguments->substr(comma + 1));
}

}  // namespace hoplop::kernels
