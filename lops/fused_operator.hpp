#pragma once

#include <string>

#include "hops/ops/table.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop::lops {

// A strip program, together with the operators that it stands for.
struct FusedOperator {
  struct Member {
    const hops::Operator* op = nullptr;  // Null for a sink that stores.
    std::vector<int> arguments;          // Values of the program.
    Location where = Location::Unknown;
  };

  strip::Program program;
  std::vector<Member> members;  // One for each step, then one for each sink.
  bool on_nonzeros = false;

  // "fused cell", "fused row" or "fused outer": the template.
  std::string_view name() const;

  // Adds an input after the others, and gives its number.
  int add_input();

  // One value for each sink, in this process.
  std::vector<Value> run(std::span<Value> inputs) const;

  // The same without fusion, for inputs that turn out not to suit the program. `call` runs one member.
  std::vector<Value> run_one_by_one(std::span<Value> inputs,
                                    FunctionRef<Value(const Member&, std::span<Value>)> call) const;
};

}  // namespace hoplop::lops
