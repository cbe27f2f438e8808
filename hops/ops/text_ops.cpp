#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"
#include "runtime/text/format.hpp"
#include "runtime/text/matrix_text.hpp"
#include "runtime/text/number_text.hpp"
#include "runtime/text/output.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

constexpr Index most_decimals = 1000;

// The frame variant of toString, with the options as its further arguments.
std::string frame_text(const Value& frame, const TextOptions& options) {
  Value arguments[] = {frame,          options.rows,      options.cols,          options.decimal,
                       options.sparse, options.separator, options.line_separator};
  return get_operator("toString").call(arguments).text();
}

std::string text_of(const Value& value, const TextOptions& options);

// Lists may nest deeper than the C++ stack reaches.
std::string list_text(const List& outermost, const TextOptions& options) {
  constexpr std::string_view opening = "List containing:\n[";
  std::string out(opening);
  std::vector<std::pair<const List*, Index>> open = {{&outermost, 0}};
  while (!open.empty()) {
    auto& [list, next] = open.back();
    if (next == list->size()) {
      out += ']';
      open.pop_back();
      continue;
    }
    if (next > 0) out += ", ";
    const Value& entry = list->entries[next++];
    if (entry.kind() == Kind::List) {
      out += opening;
      open.emplace_back(&entry.as<List>(), 0);
    } else {
      out.append(entry.is_scalar() ? "" : entry.is_matrix() ? "\nMatrix:\n" : "\n").append(text_of(entry, options));
    }
  }
  return out;
}

std::string text_of(const Value& value, const TextOptions& options) {
  if (value.is_scalar()) return to_text(value);
  if (value.kind() == Kind::List) return list_text(value.as<List>(), options);
  if (value.kind() == Kind::Frame) return frame_text(value, options);
  std::string out;
  append_matrix(out, value.matrix(), options);
  return out;
}

Value to_string(Args& args) {
  if (args[0].is_scalar()) return to_text(args[0]);
  if (args.integer(3) > most_decimals) args.refuse(3, fmt::format("at most {}", most_decimals));
  return text_of(args[0], {.rows = args.integer(1),
                           .cols = args.integer(2),
                           .decimal = static_cast<int>(std::max<Index>(args.integer(3), -1)),
                           .sparse = args.flag(4),
                           .separator = args.text(5),
                           .line_separator = args.text(6)});
}

Value print(Args& args) {
  std::string text = args.size() > 1 ? format_values(args.text(0), args.values().subspan(1)) : text_of(args[0], {});
  write_output(text += '\n');
  return {};
}

constexpr OpDef entries[] = {
    {.name = "print",
     .signature = "(x: any = '', ...) -> none",
     .summary = "Writes a value and a newline; with further arguments, `x` is a format for them.",
     .kernel = print,
     .effect = Effect::Ordered,
     .takes_handles = true},
    {.name = "toString",
     .signature = "(target: any, rows: int = 100, cols: int = 100, decimal: int = 3, sparse: bool = FALSE, "
                  "sep: string = ' ', linesep: string = '\n') -> string",
     .summary = "The text of a value; of a matrix or frame, that of its first rows and columns.",
     .kernel = to_string,
     .takes_handles = true},
};

}  // namespace

OpGroup text_ops() { return {"Text", entries}; }

}  // namespace hoplop::hops
