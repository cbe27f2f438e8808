#pragma once

#include <cstdint>

namespace hoplop {

// A continuous probability distribution. The factories throw for parameters out of range,
// and cut the fractions off degrees of freedom.
class Distribution {
 public:
  static Distribution normal(double mean, double deviation);
  static Distribution exponential(double rate);
  static Distribution chi_squared(double freedom);
  static Distribution student(double freedom);
  static Distribution fisher(double numerator_freedom, double denominator_freedom);

  // The probability of a value up to `x`.
  double cumulative(double x) const;
  double quantile(double probability) const;

 private:
  enum class Family : std::uint8_t { Normal, Exponential, ChiSquared, Student, Fisher };

  Distribution(Family family, double first, double second = 0) : family_(family), first_(first), second_(second) {}

  template <class Question>
  double ask(const Question& question) const;
  double least_value() const;

  Family family_;
  double first_;
  double second_;
};

}  // namespace hoplop
