#include "runtime/text/matrix_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/text/decimal.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

Index within(Index size, Index limit) { return limit < 0 ? size : std::min(size, limit); }

void append_nonzeros(std::string& out, const Matrix& x, Index r, Index cols, const TextOptions& options) {
  const auto append = [&](Index c, double cell) {
    if (cell == 0) return;
    out.append(std::to_string(r + 1)).append(options.separator);
    out.append(std::to_string(c + 1)).append(options.separator);
    append_cell(out, cell, options.decimal);
    out += options.line_separator;
  };
  if (x.is_dense()) {
    for (Index c = 0; c < cols; ++c) append(c, x.at(r, c));
    return;
  }
  const SparseRow row = x.csr().row(r);
  for (Index k = 0; k < row.size && row.columns[k] < cols; ++k) append(row.columns[k], row.values[k]);
}

void append_row(std::string& out, const Matrix& x, Index r, Index cols, const TextOptions& options) {
  for (Index c = 0; c < cols; ++c) {
    if (c > 0) out += options.separator;
    append_cell(out, x.at(r, c), options.decimal);
  }
  out += options.line_separator;
}

}  // namespace

void append_cell(std::string& out, double x, int decimal) {
  if (!std::isfinite(x)) {
    out += to_text(x);
    return;
  }
  if (decimal < 0) {
    append_cell(out, x, 3);
    while (out.back() == '0') out.pop_back();
    if (out.back() == '.') out.pop_back();
    return;
  }
  if (x < 0) out += '-';
  const Decimal shortest(x);
  if (shortest.fraction_digits() <= decimal) return shortest.append_fixed(out, decimal);
  char text[400];  // No shortest form has more than 16 digits before the point or 324 after it here.
  out.append(text, std::to_chars(text, text + sizeof text, std::abs(x), std::chars_format::fixed, decimal).ptr);
}

void append_matrix(std::string& out, const Matrix& x, const TextOptions& options) {
  const Index rows = within(x.rows(), options.rows), cols = within(x.cols(), options.cols);
  const Matrix shown = x.is_remote() ? x.remote().fetch_corner(rows, cols) : x;
  for (Index r = 0; r < rows; ++r) (options.sparse ? append_nonzeros : append_row)(out, shown, r, cols, options);
}

}  // namespace hoplop
