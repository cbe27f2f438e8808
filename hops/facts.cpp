#include "hops/facts.hpp"

#include <algorithm>

namespace hoplop::hops {
namespace {

Facts::Type type_of(Kind kind) {
  using Type = Facts::Type;
  switch (kind) {
    case Kind::None:
      return Type::None;
    case Kind::Bool:
      return Type::Bool;
    case Kind::Int:
      return Type::Int;
    case Kind::Double:
      return Type::Double;
    case Kind::String:
      return Type::String;
    case Kind::Matrix:
      return Type::Matrix;
    case Kind::Frame:
      return Type::Frame;
    case Kind::List:
      return Type::List;
    default:
      return Type::Unknown;
  }
}

double bound(Index size, Index most) {
  if (size != unknown) return static_cast<double>(size);
  return most != unknown ? static_cast<double>(most) : infinity;
}

}  // namespace

Facts Facts::of(const Value& value) {
  Facts facts{.type = type_of(value.kind())};
  if (value.is_scalar() || value.kind() == Kind::List) facts.sample = value;
  if (!value.is_matrix()) return facts;
  const Matrix& x = value.matrix();
  facts.rows = x.rows();
  facts.cols = x.cols();
  facts.nonzeros = static_cast<double>(x.stored_cells());
  facts.remote = x.is_remote();
  facts.sparse = x.is_remote() ? x.remote().is_sparse() : x.is_sparse();
  return facts;
}

Facts Facts::dense(Index rows, Index cols) {
  return {.type = Type::Matrix, .rows = std::max(rows, unknown), .cols = std::max(cols, unknown)};
}

Facts Facts::matrix(Index rows, Index cols, double nonzeros) {
  Facts facts = dense(rows, cols);
  if (nonzeros < 0) return facts;
  facts.nonzeros = std::min(nonzeros, facts.cells());
  facts.sparse = facts.has_shape() && Matrix::prefers_sparse(rows, cols, nonzeros);
  return facts;
}

double Facts::cells() const {
  if (rows == 0 || cols == 0 || most_rows == 0 || most_cols == 0) return 0;
  return bound(rows, most_rows) * bound(cols, most_cols);
}

double Facts::density() const { return nonzeros < 0 || cells() == 0 ? 1 : std::min(1.0, nonzeros / cells()); }

double Facts::bytes() const {
  if (!is_matrix()) return is_scalar() || is_none() ? 0 : infinity;
  if (sparse && nonzeros >= 0) return 12 * nonzeros + 8 * bound(rows, most_rows);
  return 8 * cells();
}

Index Facts::integer() const {
  if (!sample.is_number()) return unknown;
  return sample.kind() == Kind::Int ? sample.integer() : truncate_to_integer(sample.number());
}

}  // namespace hoplop::hops
