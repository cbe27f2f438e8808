#pragma once

#include <string>

namespace hoplop {

// The magnitude of a finite double as the fewest decimal digits that read back. Further digits count as zeros.
class Decimal {
 public:
  explicit Decimal(double x);

  // The power of ten of the first digit.
  int exponent() const { return exponent_; }
  // The digits after the point when written without an exponent; negative if it ends in zeros before the point.
  int fraction_digits() const { return count_ - 1 - exponent_; }

  void round_half_up(int significant_digits);

  // These two cut off the digits that do not fit.
  void append_fixed(std::string& out, int fraction) const;
  // As C writes it: 1.50e+03.
  void append_scientific(std::string& out, int fraction) const;

 private:
  char digit(int position) const { return position >= 0 && position < count_ ? digits_[position] : '0'; }

  char digits_[17];
  int count_ = 0;
  int exponent_ = 0;
};

}  // namespace hoplop
