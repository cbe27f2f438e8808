#include <strings.h>

#include "hops/ops/groups.hpp"
#include "runtime/distribution/distribution.hpp"

namespace hoplop::hops {
namespace {

// Each reads its parameters from the arguments that start at `first`.
Distribution normal(const Args& args, std::size_t first) {
  return Distribution::normal(args.number(first), args.number(first + 1));
}
Distribution exponential(const Args& args, std::size_t first) { return Distribution::exponential(args.number(first)); }
Distribution chi_squared(const Args& args, std::size_t first) { return Distribution::chi_squared(args.number(first)); }
Distribution student(const Args& args, std::size_t first) { return Distribution::student(args.number(first)); }
Distribution fisher(const Args& args, std::size_t first) {
  return Distribution::fisher(args.number(first), args.number(first + 1));
}

Distribution named(const Args& args, std::size_t first) {
  const char* name = args.text(first).c_str();
  if (strcasecmp(name, "normal") == 0) return normal(args, first + 1);
  if (strcasecmp(name, "exp") == 0) return exponential(args, first + 3);
  if (strcasecmp(name, "chisq") == 0) return chi_squared(args, first + 4);
  if (strcasecmp(name, "t") == 0) return student(args, first + 4);
  if (strcasecmp(name, "f") == 0) return fisher(args, first + 5);
  throw Error(R"(the dist of {} must be "normal", "exp", "chisq", "t" or "f", but it is "{}")", args.name(), name);
}

// The last argument is `lower.tail`.
template <auto read>
Value probability(Args& args) {
  const double below = read(args, 1).cumulative(args.number(0));
  return args.flag(args.size() - 1) ? below : 1 - below;
}

template <auto read>
Value quantile(Args& args) {
  return read(args, 1).quantile(args.number(0));
}

constexpr OpDef entries[] = {
    {.name = "cdf",
     .signature = "(target: double, dist: string, mean: double = 0, sd: double = 1, rate: double = 1, df: int = none, "
                  "df1: int = none, df2: int = none, lower.tail: bool = TRUE) -> double",
     .summary = "The probability of a value up to `target`, or 1 minus that if not `lower.tail`. `dist` is \"normal\", "
                "\"exp\", \"chisq\", \"t\" or \"f\", with the parameters of the short forms below.",
     .kernel = probability<named>},
    {.name = "icdf",
     .signature = "(target: double, dist: string, mean: double = 0, sd: double = 1, rate: double = 1, df: int = none, "
                  "df1: int = none, df2: int = none) -> double",
     .summary = "The value at which `cdf` reaches the probability `target`.",
     .kernel = quantile<named>},
    {.name = "pnorm",
     .signature = "(target: double, mean: double = 0, sd: double = 1, lower.tail: bool = TRUE) -> double",
     .summary = "`cdf` of the normal distribution.",
     .kernel = probability<normal>},
    {.name = "qnorm",
     .signature = "(target: double, mean: double = 0, sd: double = 1) -> double",
     .summary = "`icdf` of the normal distribution.",
     .kernel = quantile<normal>},
    {.name = "pexp",
     .signature = "(target: double, rate: double = 1, lower.tail: bool = TRUE) -> double",
     .summary = "`cdf` of the exponential distribution.",
     .kernel = probability<exponential>},
    {.name = "qexp",
     .signature = "(target: double, rate: double = 1) -> double",
     .summary = "`icdf` of the exponential distribution.",
     .kernel = quantile<exponential>},
    {.name = "pchisq",
     .signature = "(target: double, df: int, lower.tail: bool = TRUE) -> double",
     .summary = "`cdf` of the chi-squared distribution.",
     .kernel = probability<chi_squared>},
    {.name = "qchisq",
     .signature = "(target: double, df: int) -> double",
     .summary = "`icdf` of the chi-squared distribution.",
     .kernel = quantile<chi_squared>},
    {.name = "pt",
     .signature = "(target: double, df: int, lower.tail: bool = TRUE) -> double",
     .summary = "`cdf` of Student's t distribution.",
     .kernel = probability<student>},
    {.name = "qt",
     .signature = "(target: double, df: int) -> double",
     .summary = "`icdf` of Student's t distribution.",
     .kernel = quantile<student>},
    {.name = "pf",
     .signature = "(target: double, df1: int, df2: int, lower.tail: bool = TRUE) -> double",
     .summary = "`cdf` of the F distribution.",
     .kernel = probability<fisher>},
    {.name = "qf",
     .signature = "(target: double, df1: int, df2: int) -> double",
     .summary = "`icdf` of the F distribution.",
     .kernel = quantile<fisher>},
};

}  // namespace

OpGroup distribution_ops() { return {"Distributions", entries}; }

}  // namespace hoplop::hops
