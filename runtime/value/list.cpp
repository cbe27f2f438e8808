#include "runtime/value/list.hpp"

namespace hoplop {

// Takes over the entries of the lists that die with it, as lists may nest deeper than the C++ stack reaches.
List::~List() {
  while (!entries.empty()) {
    Value last = std::move(entries.back());
    entries.pop_back();
    if (last.kind() != Kind::List || !last.as<List>().has_one_owner()) continue;
    std::vector<Value>& inner = last.as_mutable<List>().entries;
    if (inner.size() > entries.size()) inner.swap(entries);
    for (Value& entry : inner) entries.push_back(std::move(entry));
  }
}

}  // namespace hoplop
