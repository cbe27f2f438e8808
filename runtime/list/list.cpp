#include "runtime/list/list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/scalar/cast.hpp"

namespace hoplop::kernels {
namespace {

bool is_one_entry_list(const Value& value) { return value.kind() == Kind::List && value.as<List>().size() == 1; }

}  // namespace

Index position_of(const List& list, std::string_view name) {
  const auto found = std::ranges::find(list.names, name);
  if (found != list.names.end()) return found - list.names.begin();
  if (!list.is_named()) throw Error("the list has no entry named '{}': its entries have no names", name);
  const Index shown = std::min<Index>(list.size(), 20);
  throw Error("the list has no entry named '{}'; it has {}{}", name,
              fmt::join(list.names.begin(), list.names.begin() + shown, ", "), shown < list.size() ? ", ..." : "");
}

List slice(const List& list, Extent part) {
  List result({list.entries.begin() + part.begin, list.entries.begin() + part.end});
  if (list.is_named()) result.names.assign(list.names.begin() + part.begin, list.names.begin() + part.end);
  return result;
}

void replace_entries(List& list, Extent part, Value replacement) {
  if (replacement.kind() != Kind::List) {
    if (part.size() != 1) throw Error("cannot replace {} entries of a list by {}", part.size(), describe(replacement));
    list.entries[part.begin] = std::move(replacement);
    return;
  }
  const List& incoming = replacement.as<List>();
  if (incoming.size() != part.size())
    throw Error(
        "cannot replace {} of a list's entries by a list of {}; to store a list as one entry, wrap it in list()",
        part.size(), incoming.size());
  std::ranges::copy(incoming.entries, list.entries.begin() + part.begin);
  if (list.is_named()) std::ranges::copy(incoming.names, list.names.begin() + part.begin);
}

void append(List& list, Value entry) {
  const bool unwraps = is_one_entry_list(entry);
  if (list.is_named()) {
    if (!unwraps || !entry.as<List>().is_named())
      throw Error("a named list can only be given a named entry, as in append(l, list(name=value))");
    list.names.push_back(entry.as<List>().names[0]);
  }
  if (unwraps) entry = entry.as<List>().entries[0];
  list.entries.push_back(std::move(entry));
}

Value take_out(List& list, Index position) {
  Value entry = std::move(list.entries[position]);
  list.entries.erase(list.entries.begin() + position);
  if (list.is_named()) list.names.erase(list.names.begin() + position);
  return entry;
}

std::vector<Value> flatten(const List& list) {
  std::vector<Value> leaves;
  std::vector<Value> waiting(list.entries.rbegin(), list.entries.rend());
  while (!waiting.empty()) {
    Value next = std::move(waiting.back());
    waiting.pop_back();
    if (next.kind() == Kind::List)
      waiting.insert(waiting.end(), next.as<List>().entries.rbegin(), next.as<List>().entries.rend());
    else
      leaves.push_back(std::move(next));
  }
  return leaves;
}

const Value& unwrapped(const Value& value) {
  const Value* inner = &value;
  while (is_one_entry_list(*inner)) inner = inner->as<List>().entries.data();
  return *inner;
}

Matrix to_column(const List& list) {
  Buffer<double> cells(list.size());
  for (Index i = 0; i < list.size(); ++i) {
    const Value& entry = list.entries[i];
    if (!entry.is_scalar())
      throw Error("a list becomes a matrix only if it holds one matrix or only scalars, but entry {} of {} is {}",
                  i + 1, list.size(), describe(entry));
    cells[i] = cast_scalar(entry, Kind::Double).real();
  }
  return {list.size(), 1, std::move(cells)};
}

}  // namespace hoplop::kernels
