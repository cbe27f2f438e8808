#include "runtime/text/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hoplop {

Decimal::Decimal(double x) {
  char text[32];
  const char* const end = std::to_chars(text, text + sizeof text, std::abs(x), std::chars_format::scientific).ptr;
  const char* c = text;
  for (; *c != 'e'; ++c)
    if (*c != '.') digits_[count_++] = *c;
  std::from_chars(c + (c[1] == '+' ? 2 : 1), end, exponent_);
}

void Decimal::round_half_up(int significant_digits) {
  if (significant_digits >= count_) return;
  const bool up = digit(significant_digits) >= '5';
  count_ = std::max(significant_digits, 0);
  if (!up) return;
  while (count_ > 0 && digits_[count_ - 1] == '9') --count_;
  if (count_ > 0) {
    ++digits_[count_ - 1];
  } else {
    digits_[count_++] = '1';
    ++exponent_;
  }
}

void Decimal::append_fixed(std::string& out, int fraction) const {
  if (exponent_ < 0) out += '0';
  for (int position = 0; position <= exponent_; ++position) out += digit(position);
  if (fraction > 0) out += '.';
  for (int i = 1; i <= fraction; ++i) out += digit(exponent_ + i);
}

void Decimal::append_scientific(std::string& out, int fraction) const {
  out += digit(0);
  if (fraction > 0) out += '.';
  for (int i = 1; i <= fraction; ++i) out += digit(i);
  out += exponent_ < 0 ? "e-" : "e+";
  if (std::abs(exponent_) < 10) out += '0';
  out += std::to_string(std::abs(exponent_));
}

}  // namespace hoplop
