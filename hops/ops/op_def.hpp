#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "hops/facts.hpp"
#include "runtime/cell/aggregate.hpp"
#include "runtime/cell/cell_op.hpp"
#include "runtime/product/product.hpp"
#include "runtime/value/args.hpp"

namespace hoplop::hops {

enum class Effect : std::uint8_t {
  None,     // The result follows from the arguments, so calls may be merged, moved and hoisted.
  Random,   // The same, but only if the parameter `seed` is known and is not -1.
  Ordered,  // Reads or changes the world (print, read, write, stop): runs once, in program order.
  Clock,    // As Ordered, and no work may move across it.
};

struct AggregateRole {
  Aggregation how;
  Margin margin;
};

// One entry of the operator table. Name checks, argument binding, size estimates, lowering and the reference
// manual all read it.
struct OpDef {
  // Aliases follow after '|': "ceil|ceiling". A name that is no DML identifier cannot be called by scripts.
  std::string_view name;

  // "(target: matrix, by: any = 1, select: matrix = none, ...) -> matrix"
  // Types are any, number, int, double, bool, string, scalar, matrix, frame and list; for parameters they only
  // document. A default is a number, TRUE, FALSE, a 'string', or none, which arrives as an unset Value. A last `...`
  // takes further positional arguments. The result is a type, none, or several as "(P: matrix, L: matrix)", which
  // the kernel returns as a List. A result's type is a promise to the planner: say `any` if it varies.
  std::string_view signature;

  // One sentence for the manual.
  std::string_view summary;

  // Without a rule the result has the signature's type and an unknown size.
  ShapeRule shape = nullptr;
  Kernel kernel = nullptr;
  Effect effect = Effect::None;

  // Makes this entry a variant of the entry with the same name, used when the first argument is of this kind (a
  // frame or a list). It takes that entry's parameters, so its signature is only the result: "-> frame".
  Kind variant_for = Kind::None;

  // It only passes its matrices along, or looks at their shapes or corners, so their cells may stay on the ranks.
  bool takes_handles = false;
  // It cannot fail if its first argument is a matrix.
  bool takes_any_matrix = false;
  // The size of its result may depend on the cells of its arguments.
  bool is_sized_by_data = false;

  // What the operator is to the fusion planner, when its arguments are matrices and numbers.
  std::optional<CellOp> cell;
  std::optional<AggregateRole> aggregate;
  std::optional<kernels::Transposed> product;
};

// The entries on one topic, which make one section of the manual.
struct OpGroup {
  std::string_view title;
  std::span<const OpDef> entries;
};

}  // namespace hoplop::hops
