#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hoplop::hops {

// The page docs/builtins.md, made from the operator table. Entries that scripts cannot call by name are left out.
std::string builtin_manual();

// The signature and summary of one builtin as plain text, by its name or an alias.
std::optional<std::string> builtin_help(std::string_view name);

}  // namespace hoplop::hops
