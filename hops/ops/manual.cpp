#include "hops/ops/manual.hpp"

#include <algorithm>
#include <cctype>

#include "hops/ops/table.hpp"

namespace hoplop::hops {
namespace {

constexpr std::string_view introduction = R"(# Native builtins

`./dev docs` writes this page from the operator table in `hops/ops/`. Edit the table, not the page.

A parameter with `=` may be left out, `none` means that it then has no value, and `...` takes further arguments.
Several results need a multiple assignment: `[values, vectors] = eigen(A)`. Positions count from 1.
)";

bool is_callable(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) || c == '.' || c == '_' || c == '|'; };
  return std::isalpha(static_cast<unsigned char>(name.front())) && std::ranges::all_of(name, fits);
}

std::string_view first_name(const OpDef& def) { return def.name.substr(0, def.name.find('|')); }

// With strings as a script would spell them.
std::string signature_text(const OpDef& def) {
  std::string text(first_name(def));
  for (const char c : def.signature) text += c == '\n' ? "\\n" : std::string(1, c == '\'' ? '"' : c);
  return text;
}

std::string description(const OpDef& def) {
  std::string text(def.summary);
  for (const OpGroup& group : operator_groups())
    for (const OpDef& variant : group.entries)
      if ((variant.variant_for == Kind::Frame || variant.variant_for == Kind::List) &&
          first_name(variant) == first_name(def))
        text += variant.summary.empty() ? fmt::format(" It also takes {}.", describe(variant.variant_for))
                                        : fmt::format(" On {}: {}", describe(variant.variant_for), variant.summary);
  const std::size_t bar = def.name.find('|');
  if (bar == std::string_view::npos) return text;
  text += " Also called `";
  for (const char c : def.name.substr(bar + 1)) text += c == '|' ? "`, `" : std::string(1, c);
  return text + "`.";
}

}  // namespace

std::string builtin_manual() {
  std::string page(introduction);
  for (const OpGroup& group : operator_groups()) {
    std::string items;
    for (const OpDef& def : group.entries)
      if (def.variant_for == Kind::None && is_callable(def.name))
        items += fmt::format("- `{}`\\\n  {}\n", signature_text(def), description(def));
    if (!items.empty()) page += fmt::format("\n## {}\n\n{}", group.title, items);
  }
  return page;
}

std::optional<std::string> builtin_help(std::string_view name) {
  const Operator* op = find_operator(name);
  if (!op || !is_callable(name)) return std::nullopt;
  return fmt::format("{}\n  {}\n", signature_text(op->def()), description(op->def()));
}

}  // namespace hoplop::hops
