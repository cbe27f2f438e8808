#pragma once

#include <map>
#include <optional>
#include <variant>

#include "runtime/checkpoint/chunks.hpp"

// What the main file of a checkpoint holds. It speaks of places in the script's text and of variables' names, so that
// it does not depend on how a release compiles the script.
namespace hoplop::checkpoint {

constexpr std::int64_t format_version = 1;

// A script file that the run had loaded. The first is the main script.
struct SavedSource {
  std::string name;  // Without its folder.
  bool is_library = false;
  Checksum checksum = 0;
};

// What tells whether a data set has changed.
struct Stamp {
  Index bytes = 0;
  Checksum times = 0;  // Of the names, sizes and times of its files.

  bool operator==(const Stamp&) const = default;
};

// A data set that the script has read, as the script last read or wrote it.
struct SavedInput {
  Stamp stamp;
  std::optional<Checksum> content;

  bool operator==(const SavedInput&) const = default;
};
using SavedInputs = std::map<std::string, SavedInput>;

// Values are named by their position in the snapshot, and a list comes after its entries.
struct SavedList {
  std::vector<Index> entries;
  std::vector<std::string> names;
};
using SavedValue = std::variant<Value, SavedList, Chunked>;

// A call in progress, or the top level of the script.
struct SavedCall {
  Index source = 0;
  std::string function;

  // Where it stands: at a construct, such as "for", whose place is a byte offset. One in an inlined function has
  // more offsets, of the calls that led there.
  std::string construct;
  std::vector<Index> offsets;
  Index outcome = 0;                // 1 if the condition was false or the loop is over.
  std::vector<Extent> parfor_left;  // In the midst of a parfor: the iterations that have not run, from 0.

  // The same place for a release that compiles the function to the same code.
  Checksum code = 0;
  Index step = 0;

  // All that the rest of the function may read, be they set or not.
  std::vector<std::pair<std::string, Index>> variables;
};

struct Snapshot {
  std::string release;
  bool optimized = true;
  std::int64_t clock = 0;  // What time() gave.
  std::map<std::string, Checksum> arguments;
  std::vector<SavedSource> sources;
  SavedInputs inputs;
  std::vector<SavedValue> values;
  std::vector<SavedCall> calls;  // The outermost first.
};

void encode_snapshot(const Snapshot& snapshot, io::OutputPiece& bytes);
// `file` is for messages. All positions in the result are valid.
Snapshot decode_snapshot(std::string_view bytes, std::string_view file);

void encode_inputs(Encoder& to, const SavedInputs& inputs);
SavedInputs decode_inputs(Decoder& from);

// The values that are saved, in their order. `load` reads those that lie in files of their own.
std::vector<Value> restore_values(std::span<const SavedValue> saved, FunctionRef<Value(const Chunked&)> load);

}  // namespace hoplop::checkpoint
