#pragma once

#include <optional>
#include <span>

#include "runtime/value/value.hpp"

namespace hoplop::hops {

constexpr Index unknown = -1;

// What the planner knows about a value before it exists. The kind is a promise. Sizes steer the choice of plan,
// and kernels check the real ones; only a size marked `exact` may decide whether a rewrite is valid.
struct Facts {
  enum class Type : std::uint8_t { Unknown, None, Scalar, Number, Bool, Int, Double, String, Matrix, Frame, List };

  Type type = Type::Unknown;
  Index rows = unknown;
  Index cols = unknown;
  double nonzeros = unknown;  // At worst.
  bool sparse = false;        // The expected format.
  bool remote = false;        // Whether the cells are expected to lie on the ranks.
  bool exact = false;         // Whether `rows`, `cols` and `sample` hold on every run of the plan.
  // The value of a scalar or a list on the run that is being planned.
  Value sample;
  // Upper bounds, for sizes that depend on the data.
  Index most_rows = unknown;
  Index most_cols = unknown;
  // For a dense matrix such as `1 + X` with a sparse X: all but `exceptions` of its cells hold `background`.
  double exceptions = unknown;
  double background = 0;
  // The bytes that the operator needs while it runs, beyond its inputs and its result.
  double scratch_bytes = 0;

  static Facts of(const Value& value);
  static Facts scalar(Type type) { return {.type = type}; }
  static Facts dense(Index rows, Index cols);
  // In the format that suits that many non-zeros.
  static Facts matrix(Index rows, Index cols, double nonzeros);

  bool is_matrix() const { return type == Type::Matrix; }
  bool is_none() const { return type == Type::None; }
  bool is_scalar() const { return type >= Type::Scalar && type <= Type::String; }
  bool is_number() const { return type >= Type::Number && type <= Type::Double; }
  // Whether most cells hold one value, so that a cell operator need only look at the others.
  bool is_mostly_uniform() const { return sparse || exceptions >= 0; }
  bool has_shape() const { return rows != unknown && cols != unknown; }
  bool has_shape(Index r, Index c) const { return rows == r && cols == c; }

  // The rest are worst cases, and infinite where nothing bounds them.
  double cells() const;
  double density() const;
  double bytes() const;

  // The sample as a size or position; `unknown` if there is none.
  Index integer() const;
};

// Gives the facts of a result from those of the arguments, in the order of the signature. It must not throw: for
// arguments that the kernel will refuse, any answer will do. The planner sets `exact` and `remote` afterwards.
using Inputs = std::span<const Facts>;
using ShapeRule = Facts (*)(Inputs);

// Shape rules that many operators share.

// The shape, non-zeros and format of argument `i`.
template <std::size_t i>
Facts same_as(Inputs in) {
  return {.type = Facts::Type::Matrix,
          .rows = in[i].rows,
          .cols = in[i].cols,
          .nonzeros = in[i].nonzeros,
          .sparse = in[i].sparse,
          .most_rows = in[i].most_rows,
          .most_cols = in[i].most_cols};
}

template <std::size_t i>
Facts dense_like(Inputs in) {
  return Facts::dense(in[i].rows, in[i].cols);
}

}  // namespace hoplop::hops
