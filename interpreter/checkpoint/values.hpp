#pragma once

#include <unordered_map>

#include "runtime/checkpoint/snapshot.hpp"

namespace hoplop::checkpoint {

// The matrices that lie in files of their own, by their version.
using StoredMatrices = std::unordered_map<std::uint64_t, Chunked>;

// Gathers the values of one checkpoint, each once however many variables and lists share it. Large ones are written
// at once, by the ranks that hold them, unless they are among the `earlier` ones.
class ValueSaver {
 public:
  ValueSaver(const std::string& folder, const StoredMatrices& earlier) : folder_(folder), earlier_(earlier) {}

  // Gives the value's position in `values`.
  Index save(const Value& value);

  std::vector<SavedValue> values;
  StoredMatrices stored;

 private:
  std::optional<Index> position_of(const Value& value) const;
  Index add(const Value& value, SavedValue saved);
  SavedValue saved_form(const Value& value);

  const std::string& folder_;
  const StoredMatrices& earlier_;
  std::map<std::pair<Kind, std::uint64_t>, Index> positions_;
  double bytes_within_ = 0;  // The main file.
};

// The values of a checkpoint, on the ranks where that pays. Notes the matrices that have files in `stored`.
std::vector<Value> load_values(std::span<const SavedValue> saved, const std::string& folder, StoredMatrices& stored);

}  // namespace hoplop::checkpoint
