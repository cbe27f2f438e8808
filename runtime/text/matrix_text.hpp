#pragma once

#include <string>

#include "runtime/matrix/matrix.hpp"

namespace hoplop {

// The options of toString.
struct TextOptions {
  Index rows = 100;  // Negative for all.
  Index cols = 100;
  int decimal = 3;  // Negative for up to three digits, without trailing zeros.
  bool sparse = false;
  std::string separator = " ";
  std::string line_separator = "\n";
};

// One cell with `decimal` digits after the point, rounded by its exact value, and never with an exponent.
void append_cell(std::string& out, double x, int decimal);

void append_matrix(std::string& out, const Matrix& x, const TextOptions& options);

}  // namespace hoplop
