#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"
#include "runtime/list/list.hpp"

namespace hoplop::hops {
namespace {

// Moves the list out of the first argument, so that it can change in place if nothing else holds it.
struct OwnedList {
  explicit OwnedList(Args& args) : value(args.take(0)), list(value.as_mutable<List>()) {}
  Value value;
  List& list;
};

Index position(const Args& args, std::size_t i) {
  const List& list = args.as<List>(0);
  if (args[i].is_string()) return kernels::position_of(list, args.text(i));
  const Index at = args.integer(i);
  if (at < 1 || at > list.size()) throw Error("there is no entry {} in a list of length {}", at, list.size());
  return at - 1;
}

// The entries that four index arguments from `first` on select.
Extent selection(const Args& args, std::size_t first) {
  for (const std::size_t column : {first + 2, first + 3})
    if (args.has(column) && args.integer(column) != 1)
      throw Error("a list has one column, so there is no column {}", args.integer(column));
  if (!args.has(first)) return {0, args.as<List>(0).size()};
  const Index from = position(args, first);
  const Index to = args.has(first + 1) ? position(args, first + 1) : from;
  if (to < from) throw Error("the range {}:{} of list entries runs backwards", from + 1, to + 1);
  return {from, to + 1};
}

Value make_list(Args& args) {
  return List({std::make_move_iterator(args.values().begin()), std::make_move_iterator(args.values().end())});
}

Value make_named_list(Args& args) {
  List list;
  for (std::size_t i = 0; i < args.size(); i += 2) {
    list.names.push_back(args.text(i));
    list.entries.push_back(args.take(i + 1));
  }
  return list;
}

Value as_list(Args& args) {
  if (args[0].kind() != Kind::List) return make_list(args);
  const List& list = args.as<List>(0);
  return list.size() == 1 && list.entries[0].kind() == Kind::List ? list.entries[0] : args[0];
}

Value remove_entry(Args& args) {
  const Index at = position(args, 1);
  OwnedList rest(args);
  List removed({kernels::take_out(rest.list, at)});
  return List({std::move(rest.value), std::move(removed)});
}

Value assign(Args& args) {
  const Extent part = selection(args, 2);
  OwnedList target(args);
  kernels::replace_entries(target.list, part, args.take(1));
  return std::move(target.value);
}

// With one argument, binds the matrices or frames in it; with more, appends them.
Value bind(Args& args) {
  if (args.has(1)) {
    OwnedList target(args);
    for (std::size_t i = 1; i < args.size(); ++i) kernels::append(target.list, args.take(i));
    return std::move(target.value);
  }
  std::vector<Value> parts = kernels::flatten(args.as<List>(0));
  for (Value& part : parts) {
    if (part.is_scalar())
      throw Error("{} of a list needs matrices or frames, but it holds {}", args.name(), describe(part));
    if (part.is_matrix()) part = part.matrix().local();
  }
  if (parts.empty()) return Matrix();
  return parts.size() == 1 ? parts[0] : get_operator(args.name()).call(parts);
}

Facts bind_shape(Inputs in) {
  return {.type = in.size() > 1 && !in[1].is_none() ? Facts::Type::List : Facts::Type::Unknown};
}

// Runs the same operator with `first` in the place of the list.
Value call_on(Args& args, Value first) {
  if (first.is_matrix()) first = first.matrix().local();
  args.values()[0] = std::move(first);
  return get_operator(args.name()).call(args.values());
}

Value as_matrix(Args& args) {
  const Value& inner = kernels::unwrapped(args[0]);
  if (inner.is_matrix()) return inner;
  return inner.kind() == Kind::List ? kernels::to_column(inner.as<List>()) : call_on(args, inner);
}

Value as_frame(Args& args) {
  const Value& inner = kernels::unwrapped(args[0]);
  if (inner.kind() == Kind::List)
    throw Error("as.frame needs a list of one entry, but this one has {}", inner.as<List>().size());
  return call_on(args, inner);
}

Value length(Args& args) { return args.as<List>(0).size(); }

constexpr OpDef on_lists(std::string_view name, std::string_view result, Kernel kernel, ShapeRule shape = nullptr) {
  return {.name = name, .signature = result, .shape = shape, .kernel = kernel, .variant_for = Kind::List};
}

constexpr OpDef entries[] = {
    {.name = "list",
     .signature = "(...) -> list",
     .summary = "A list of the arguments, which is named if all of them are.",
     .kernel = make_list,
     .takes_handles = true},
    {.name = "named list",
     .signature = "(...) -> list",
     .summary = "A list from names and values in turn.",
     .kernel = make_named_list,
     .takes_handles = true},
    {.name = "as.list",
     .signature = "(x: any) -> list",
     .summary = "The list inside a one-entry list; any other list as it is.",
     .kernel = as_list,
     .takes_handles = true},
    {.name = "remove",
     .signature = "(l: list, position: scalar) -> (rest: list, removed: list)",
     .summary = "The list without one entry, and a list of that entry.",
     .kernel = remove_entry},
    {.name = "one result",
     .signature = "(results: list, position: int) -> any",
     .summary = "One of the results of an operator that has several, counted from 0.",
     .kernel = [](Args& args) { return args.as<List>(0).entries.at(args.integer(1)); }},
    on_lists("[]", "-> list", [](Args& args) -> Value { return kernels::slice(args.as<List>(0), selection(args, 1)); }),
    on_lists("[]=", "-> list", assign),
    on_lists("length", "-> int", length),
    on_lists("nrow", "-> int", length),
    on_lists("ncol", "-> int", [](Args&) -> Value { return 1; }),
    on_lists("cbind", "-> any", bind, bind_shape),
    on_lists("rbind", "-> any", bind, bind_shape),
    on_lists("as.matrix", "-> matrix", as_matrix),
    on_lists("as.frame", "-> frame", as_frame),
    on_lists("matrix", "-> matrix", [](Args& args) { return call_on(args, kernels::to_column(args.as<List>(0))); }),
};

}  // namespace

OpGroup list_ops() { return {"Lists", entries}; }

}  // namespace hoplop::hops
