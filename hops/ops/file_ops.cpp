#include "hops/ops/file_ops.hpp"

#include "hops/ops/groups.hpp"
#include "hops/ops/table.hpp"
#include "runtime/checkpoint/chunks.hpp"
#include "runtime/io/files.hpp"

namespace hoplop::hops {
namespace {

// Each parameter from `first` on is the option of the same name.
io::FileOptions options_of(const Args& args, std::string_view name, std::size_t first) {
  const std::vector<Parameter>& parameters = get_operator(name).signature().parameters;
  io::FileOptions options;
  for (std::size_t i = first; i < args.size(); ++i) options.set(parameters[i].name, args[i]);
  return options;
}

Value read(Args& args) { return io::read(args.text(0), read_options(args)); }

Value write(Args& args) {
  io::write(args[0], args.text(1), write_options(args));
  return {};
}

Value write_chunks(Args& args) { return checkpoint::write_chunks(args[0], args.text(1), args.integer(2)).to_text(); }

Value read_chunks(Args& args) {
  const auto stored = checkpoint::Chunked::from_text(args.text(0));
  return checkpoint::read_chunks(stored, {0, stored.length()}, args.text(1));
}

constexpr OpDef entries[] = {
    {.name = "read",
     .signature = "(path: string, data_type: string = none, format: string = none, rows: int = none, cols: int = none, "
                  "nnz: int = none, rows_in_block: int = none, cols_in_block: int = none, value_type: string = none, "
                  "schema: string = none, header: bool = none, sep: string = none, fill: bool = none, "
                  "default: double = none, naStrings: list = none, decimal: string = none, encoding: string = none, "
                  "indSep: string = none, dataset: string = none, description: string = none) -> any",
     .summary = "Reads a matrix, frame, scalar or list from a file or a folder of parts.",
     .kernel = read,
     .effect = Effect::Ordered},
    {.name = "write",
     .signature = "(x: any, path: string, format: string = none, header: bool = none, sep: string = none, "
                  "sparse: bool = none, indSep: string = none, dataset: string = none, rows_in_block: int = none, "
                  "cols_in_block: int = none, description: string = none) -> none",
     .summary = "Writes a value and its .mtd file, replacing an older one only when the new one is whole.",
     .kernel = write,
     .effect = Effect::Ordered},
    {.name = "write chunks",
     .signature = "(x: any, folder: string, id: int) -> string",
     .summary = "Writes a large value of a checkpoint, and gives the list of its chunks.",
     .kernel = write_chunks,
     .effect = Effect::Ordered},
    {.name = "read chunks",
     .signature = "(chunks: string, folder: string) -> any",
     .summary = "Reads such a value back.",
     .kernel = read_chunks,
     .effect = Effect::Ordered},
};

}  // namespace

io::FileOptions read_options(const Args& args) { return options_of(args, "read", 1); }
io::FileOptions write_options(const Args& args) { return options_of(args, "write", 2); }

OpGroup file_ops() { return {"Files", entries}; }

}  // namespace hoplop::hops
