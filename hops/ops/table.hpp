#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "hops/ops/op_def.hpp"
#include "hops/ops/signature.hpp"

namespace hoplop::hops {

// A table entry made ready for use, with its variants. There is one for each entry, so addresses identify them.
class Operator {
 public:
  Operator(const OpDef& def, std::span<const OpDef* const> variants);

  const OpDef& def() const { return def_; }
  std::string_view name() const { return names_.name; }
  const CallNames& call_names() const { return names_; }
  const Signature& signature() const { return signature_; }

  // Runs the CP kernel, which may move from the arguments.
  Value call(std::span<Value> arguments) const {
    Args args(names_, arguments);
    return kernels_[arguments.empty() ? 0 : static_cast<std::size_t>(arguments[0].kind())](args);
  }

  Facts infer(Inputs inputs) const;

 private:
  const OpDef& def_;
  Signature signature_;
  CallNames names_;
  std::vector<const OpDef*> variants_;
  std::array<Kernel, static_cast<std::size_t>(Kind::Internal) + 1> kernels_{};  // By the first argument's kind.
};

// By name or alias; null if there is none.
const Operator* find_operator(std::string_view name);
// For names that are known to exist.
const Operator& get_operator(std::string_view name);

std::span<const OpGroup> operator_groups();
// All names and aliases.
std::vector<std::string_view> operator_names();

}  // namespace hoplop::hops
