#include "runtime/distribution/distribution.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/matrix/range.hpp"

namespace hoplop {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

// Arguments are checked here, and whatever is still out of reach becomes NaN or an infinity.
using Policy =
    policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                     policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
                     policies::rounding_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>>;

double positive(double value, std::string_view name) {
  if (!(value > 0)) throw Error("the {} of a distribution must be above 0, but it is {}", name, value);
  return value;
}

// SystemDS keeps them in 32 bits; that far out, more of them change little.
double whole_freedom(double freedom) {
  if (!(freedom >= 1)) throw Error("a distribution needs 1 or more degrees of freedom, but it has {}", freedom);
  return std::min<double>(std::trunc(freedom), INT32_MAX);
}

}  // namespace

Distribution Distribution::normal(double mean, double deviation) {
  return {Family::Normal, mean, positive(deviation, "sd")};
}

Distribution Distribution::exponential(double rate) { return {Family::Exponential, positive(rate, "rate")}; }

Distribution Distribution::chi_squared(double freedom) { return {Family::ChiSquared, whole_freedom(freedom)}; }

Distribution Distribution::student(double freedom) { return {Family::Student, whole_freedom(freedom)}; }

Distribution Distribution::fisher(double numerator_freedom, double denominator_freedom) {
  return {Family::Fisher, whole_freedom(numerator_freedom), whole_freedom(denominator_freedom)};
}

template <class Question>
double Distribution::ask(const Question& question) const {
  switch (family_) {
    case Family::Normal:
      return question(math::normal_distribution<double, Policy>(first_, second_));
    case Family::Exponential:
      return question(math::exponential_distribution<double, Policy>(first_));
    case Family::ChiSquared:
      return question(math::chi_squared_distribution<double, Policy>(first_));
    case Family::Student:
      return question(math::students_t_distribution<double, Policy>(first_));
    default:
      return question(math::fisher_f_distribution<double, Policy>(first_, second_));
  }
}

double Distribution::least_value() const {
  return family_ == Family::Normal || family_ == Family::Student ? -infinity : 0;
}

double Distribution::cumulative(double x) const {
  if (std::isnan(x)) return x;
  if (x <= least_value()) return 0;
  if (x == infinity) return 1;
  return ask([x](const auto& distribution) { return math::cdf(distribution, x); });
}

double Distribution::quantile(double probability) const {
  if (std::isnan(probability)) return probability;
  if (probability < 0 || probability > 1)
    throw Error("a quantile needs a probability from 0 to 1, but the target is {}", probability);
  if (probability == 0) return least_value();
  if (probability == 1) return infinity;
  return ask([probability](const auto& distribution) { return math::quantile(distribution, probability); });
}

}  // namespace hoplop
