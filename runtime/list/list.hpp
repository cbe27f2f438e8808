#pragma once

#include <string_view>
#include <vector>

#include "runtime/value/list.hpp"

namespace hoplop::kernels {

// The position of the first entry of that name. Throws if there is none.
Index position_of(const List& list, std::string_view name);

// Some entries, with their names.
List slice(const List& list, Extent part);

// Replaces one entry by a value, or some by those of a list.
void replace_entries(List& list, Extent part, Value replacement);

// Adds one entry. A list of one entry gives that entry.
void append(List& list, Value entry);

Value take_out(List& list, Index position);

// The entries that are not lists themselves, depth first.
std::vector<Value> flatten(const List& list);

// The value inside any number of one-entry lists.
const Value& unwrapped(const Value& value);

// Numbers and booleans as a column.
Matrix to_column(const List& list);

}  // namespace hoplop::kernels
