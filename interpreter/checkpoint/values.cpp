#include "interpreter/checkpoint/values.hpp"

#include <bit>

#include "lops/cluster.hpp"
#include "runtime/checkpoint/folder.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::checkpoint {
namespace {

Value run_where_best(std::string_view name, std::vector<Value> arguments) {
  const lops::Lop lop{.op = &hops::get_operator(name),
                      .inputs = std::vector<lops::Operand>(arguments.size()),
                      .outputs = std::vector<lops::Operand>(1)};
  if (lops::ranks_are_available() && lops::cluster->wants(lop, arguments))
    return std::move(lops::cluster->run(*lops::job_of(lop), arguments)[0]);
  return std::move(lops::run_here(lop, arguments)[0]);
}

// Equal only for values of the same content, while they live.
std::pair<Kind, std::uint64_t> identity_of(const Value& value) {
  if (value.is_none()) return {};
  if (value.is_matrix()) return {Kind::Matrix, value.matrix().version()};
  if (value.kind() == Kind::Double) return {Kind::Double, std::bit_cast<std::uint64_t>(value.real())};
  if (value.is_number()) return {value.kind(), value.integer()};
  return {value.kind(), reinterpret_cast<std::uintptr_t>(&value.as<Object>())};
}

double bytes_in_cells(const Value& value) {
  if (value.kind() == Kind::Frame) return 8 * static_cast<double>(value.as<Frame>().rows() * value.as<Frame>().cols());
  return value.is_matrix() && value.matrix().size() > 0 ? hops::Facts::of(value).bytes() : 0;
}

}  // namespace

std::optional<Index> ValueSaver::position_of(const Value& value) const {
  const auto found = positions_.find(identity_of(value));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

Index ValueSaver::add(const Value& value, SavedValue saved) {
  values.push_back(std::move(saved));
  return positions_[identity_of(value)] = std::ssize(values) - 1;
}

SavedValue ValueSaver::saved_form(const Value& value) {
  if (value.is_matrix())
    if (const auto earlier = earlier_.find(value.matrix().version()); earlier != earlier_.end())
      return stored.insert(*earlier).first->second;
  // A file costs a wait for the disk, but the main one is made in memory.
  const double bytes = bytes_in_cells(value), most_within = bytes_within_ < 0x1p26 ? 0x1p18 : 0x1p12;
  if (bytes <= most_within) {
    bytes_within_ += bytes;
    Value local = value.is_matrix() ? Value(value.matrix().local()) : value;
    make_frame_local(local);
    return local;
  }
  const Value list_of_chunks = run_where_best("write chunks", {value, folder_, fresh_id()});
  Chunked chunked = Chunked::from_text(list_of_chunks.text());
  if (value.is_matrix()) stored[value.matrix().version()] = chunked;
  return chunked;
}

// Lists may nest deeper than the stack allows.
Index ValueSaver::save(const Value& value) {
  std::vector<std::pair<const Value*, SavedList>> open;
  for (const Value* next = &value;;) {
    std::optional<Index> position = position_of(*next);
    if (!position && next->kind() != Kind::List) position = add(*next, saved_form(*next));
    if (!position) open.emplace_back(next, SavedList{{}, next->as<List>().names});
    for (; !open.empty(); open.pop_back()) {
      auto& [list, saved] = open.back();
      if (position) saved.entries.push_back(*position);
      if (std::ssize(saved.entries) < list->as<List>().size()) break;
      position = add(*list, std::move(saved));
    }
    if (open.empty()) return *position;
    next = &open.back().first->as<List>().entries[open.back().second.entries.size()];
  }
}

std::vector<Value> load_values(std::span<const SavedValue> saved, const std::string& folder, StoredMatrices& stored) {
  for (const SavedValue& value : saved)
    if (const auto* chunked = std::get_if<Chunked>(&value)) check_files(*chunked, folder);
  return restore_values(saved, [&](const Chunked& chunked) {
    Value value = run_where_best("read chunks", {chunked.to_text(), folder});
    if (value.is_matrix()) stored[value.matrix().version()] = chunked;
    return value;
  });
}

}  // namespace hoplop::checkpoint
