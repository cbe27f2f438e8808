#pragma once

#include <string_view>
#include <vector>

namespace hoplop {

// The builtins that SystemDS 3.4 writes in DML.
std::vector<std::string_view> systemds_library_names();

// Whether this is a native builtin that only has a meaning inside SystemDS.
bool is_systemds_internal(std::string_view name);

// SystemDS binds the arguments of its other native builtins by position, whatever they are named, so scripts have
// calls like table(A, B, odim1=m, odim2=n).
bool systemds_checks_argument_names(std::string_view builtin);

}  // namespace hoplop
