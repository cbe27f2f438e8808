#pragma once

#include <array>
#include <vector>

#include "hops/dag.hpp"

namespace hoplop::hops {

// One side of a rewrite rule, written with C++ operators so that it reads like the DML it stands for.
struct Pattern {
  enum class Is : std::uint8_t { Wildcard, Literal, Call };
  enum class Takes : std::uint8_t { Anything, Matrix, Number, Double };

  static constexpr int wildcards = 9;

  Pattern(double number) : is(Is::Literal), literal(number) {}
  Pattern(int number) : is(Is::Literal), literal(number) {}
  explicit Pattern(Value value) : is(Is::Literal), literal(std::move(value)) {}
  Pattern(int number, Takes what) : is(Is::Wildcard), wildcard(number), takes(what) {}
  // Parameters that are left out stand for their defaults.
  Pattern(std::string_view name, std::vector<Pattern> arguments);

  Is is;
  int wildcard = 0;
  Takes takes = Takes::Anything;
  Value literal;
  const Operator* op = nullptr;
  std::vector<Pattern> inputs;
  bool single_use = false;
};

// Matches only where nothing else needs the value, which would then be computed anyway.
inline Pattern once(Pattern pattern) {
  pattern.single_use = true;
  return pattern;
}

inline Pattern operator+(Pattern x, Pattern y) { return {"+", {std::move(x), std::move(y)}}; }
inline Pattern operator-(Pattern x, Pattern y) { return {"-", {std::move(x), std::move(y)}}; }
inline Pattern operator*(Pattern x, Pattern y) { return {"*", {std::move(x), std::move(y)}}; }
inline Pattern operator/(Pattern x, Pattern y) { return {"/", {std::move(x), std::move(y)}}; }
inline Pattern operator>(Pattern x, Pattern y) { return {">", {std::move(x), std::move(y)}}; }
inline Pattern operator-(Pattern x) { return {"unary -", {std::move(x)}}; }

// The hops that the wildcards of a pattern stand for.
class Match {
 public:
  // A hop before `last_effect` that may fail is not taken into a match, which would put its error after the effect.
  Match(const Dag& dag, const std::vector<int>& uses, HopId last_effect)
      : dag_(dag), uses_(uses), last_effect_(last_effect) {
    bound_.fill(no_hop);
  }

  bool bind(const Pattern& pattern, const Hop& call);

  HopId id(const Pattern& wildcard) const { return bound_[wildcard.wildcard]; }
  const Facts& operator[](const Pattern& wildcard) const { return dag_[id(wildcard)].facts; }
  // Where an error of the matched expression would be reported.
  Location where() const { return where_; }

 private:
  bool bind(const Pattern& pattern, HopId id);

  const Dag& dag_;
  const std::vector<int>& uses_;
  HopId last_effect_;
  std::array<HopId, Pattern::wildcards> bound_{};
  Location where_ = Location::Unknown;
};

struct Rule {
  std::string_view name;  // Empty for one that only names an operator more precisely.
  Pattern from;
  Pattern to;
  // A condition on sizes, which is asked only if those of all matrices in the match are exact.
  bool (*if_sizes)(const Match&) = nullptr;
};

// The rules whose left side starts with this operator.
const std::vector<Rule>& rules_for(const Operator& op);

}  // namespace hoplop::hops
