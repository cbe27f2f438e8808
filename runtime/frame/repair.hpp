#pragma once

#include <optional>
#include <string_view>

#include "runtime/frame/frame.hpp"

// Whole algorithms that SystemDS's library reaches through `map`, with a Java call in place of a lambda.
namespace hoplop::kernels {

// Replaces the cells of each column that lack the pattern of characters which more than `threshold` of them share.
Frame replace_odd_patterns(const Frame& frame, double threshold, std::string_view replacement);

struct Smoothing {
  enum class Order : std::uint8_t { Level, Trend, Season };

  Order order = Order::Level;
  Index period = 1;
  double weights[3] = {};  // For the level, the trend and the season. NaN stands for the best of some trials.
  Index trials = 1;
};

// Exponential smoothing of each column. A missing value counts as its own forecast.
Frame smooth_columns(const Frame& frame, const Smoothing& how);

// One of the above, if the text is the Java call that stands for it.
std::optional<Frame> call_repair_method(const Frame& frame, std::string_view call);

}  // namespace hoplop::kernels
