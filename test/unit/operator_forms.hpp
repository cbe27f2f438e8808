#pragma once

#include <string>
#include <vector>

#include "hops/ops/table.hpp"

namespace hoplop::test {

// A form is one way to call an operator: a word for each argument, up to where the defaults will do.
//
//   m n k           sizes that vary, 0 and 1 included; l is m * n, r is m but at most 140,
//                   and p and q are powers of two
//   m*n  m*1  4*k   a matrix with zeros and, in some trials, NaN and infinities
//   labels:m*n      ... of whole numbers from 1; counts: from 0; shares: from 0 to 1;
//                   definite: symmetric and, if finite, positive definite
//   x               a number that varies
//   3  -k  0.5  TRUE  'text'  [m,1,4,4]  _      themselves, a list, and an argument that is left out
using Forms = std::vector<std::string>;

Forms forms_of(const hops::Operator& op);

// Whether storage_test.cpp has no business with this operator.
bool is_exempt(const hops::Operator& op);

}  // namespace hoplop::test
