#include "runtime/checkpoint/snapshot.hpp"

#include "runtime/checkpoint/cells.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::checkpoint {
namespace {

constexpr std::string_view magic = "HOPLOPCK";

// These numbers are part of the format.
enum Tag : Index { Unset, Boolean, Integer, Double, String, SmallMatrix, SmallFrame, ListOfValues, InChunks, Tags };

template <class Items, class EncodeItem>
void encode_each(Encoder& to, const Items& items, const EncodeItem& encode_item) {
  to.integer(std::ssize(items));
  for (const auto& item : items) encode_item(item);
}

template <class DecodeItem>
void decode_each(Decoder& from, const DecodeItem& decode_item) {
  for (Index count = from.count(); count > 0; --count) decode_item();
}

void encode_plain(Encoder& to, const Value& value) {
  switch (value.kind()) {
    case Kind::None:
      return to.integer(Unset);
    case Kind::Bool:
    case Kind::Int:
      to.integer(value.kind() == Kind::Bool ? Boolean : Integer);
      return to.integer(value.integer());
    case Kind::Double:
      to.integer(Double);
      return to.integer(std::bit_cast<std::int64_t>(value.real()));
    case Kind::String:
      to.integer(String);
      return to.text(value.text());
    case Kind::Matrix:
      to.integer(SmallMatrix);
      return encode_matrix(to, value.matrix());
    case Kind::Frame:
      to.integer(SmallFrame);
      return encode_frame(to, value.as<Frame>(), {0, value.as<Frame>().rows()});
    default:
      throw std::logic_error("a checkpoint cannot hold " + describe(value));
  }
}

void encode_value(Encoder& to, const SavedValue& saved) {
  if (const auto* value = std::get_if<Value>(&saved)) return encode_plain(to, *value);
  const auto* list = std::get_if<SavedList>(&saved);
  to.integer(list ? ListOfValues : InChunks);
  if (!list) return std::get<Chunked>(saved).encode(to);
  encode_each(to, list->entries, [&](Index entry) { to.integer(entry); });
  encode_each(to, list->names, [&](const std::string& name) { to.text(name); });
}

SavedValue decode_value(Decoder& from, Index earlier_values) {
  switch (from.below(Tags)) {
    case Unset:
      return Value();
    case Boolean:
      return Value(from.flag());
    case Integer:
      return Value(from.integer());
    case Double:
      return Value(std::bit_cast<double>(from.integer()));
    case String:
      return Value(std::string(from.text()));
    case SmallMatrix:
      return Value(decode_matrix(from));
    case SmallFrame: {
      TextArena arena;
      Frame frame = decode_frame(from, arena);
      frame.keep_texts({&arena, 1});
      return Value(std::move(frame));
    }
    case ListOfValues: {
      SavedList list;
      decode_each(from, [&] { list.entries.push_back(from.below(earlier_values)); });
      decode_each(from, [&] { list.names.emplace_back(from.text()); });
      from.require(list.names.empty() || list.names.size() == list.entries.size(), "a list lacks names");
      return list;
    }
    default:
      return Chunked::decode(from);
  }
}

void encode_call(Encoder& to, const SavedCall& call) {
  to.integer(call.source);
  to.text(call.function);
  to.text(call.construct);
  encode_each(to, call.offsets, [&](Index offset) { to.integer(offset); });
  to.integer(call.outcome);
  encode_each(to, call.parfor_left, [&](Extent iterations) {
    to.integer(iterations.begin);
    to.integer(iterations.end);
  });
  to.integer(call.code);
  to.integer(call.step);
  encode_each(to, call.variables, [&](const auto& variable) {
    to.text(variable.first);
    to.integer(variable.second);
  });
}

SavedCall decode_call(Decoder& from, const Snapshot& snapshot) {
  SavedCall call{from.below(std::ssize(snapshot.sources)), std::string(from.text()), std::string(from.text())};
  decode_each(from, [&] { call.offsets.push_back(from.integer()); });
  call.outcome = from.flag();
  decode_each(from, [&] {
    const Extent iterations{from.integer(), from.integer()};
    const Index earliest = call.parfor_left.empty() ? 0 : call.parfor_left.back().end;
    from.require(iterations.begin >= earliest && iterations.end > iterations.begin, "iterations are out of order");
    call.parfor_left.push_back(iterations);
  });
  call.code = from.integer();
  call.step = from.below(INT32_MAX);
  decode_each(from, [&] {
    const std::string_view name = from.text();
    call.variables.emplace_back(name, from.below(std::ssize(snapshot.values)));
  });
  return call;
}

// Every version starts with the magic word and its number, and ends with the checksum of all before it.
Decoder open_envelope(std::string_view bytes, std::string_view file) {
  Decoder whole(bytes, file);
  const std::string_view covered = whole.bytes(whole.remaining() - Index{sizeof(Checksum)});
  whole.require(whole.integer() == checksum_of(covered), "its checksum does not match");
  Decoder from(covered, file);
  from.require(from.bytes(magic.size()) == magic, "it is no checkpoint");
  if (const std::int64_t version = from.integer(); version != format_version)
    throw Error("{} has version {} of the format, which needs a later release of Hoplop", file, version);
  return from;
}

}  // namespace

void encode_inputs(Encoder& to, const SavedInputs& inputs) {
  encode_each(to, inputs, [&](const auto& entry) {
    const SavedInput& input = entry.second;
    to.text(entry.first);
    for (const Index field : {input.stamp.bytes, input.stamp.times, Index{input.content.has_value()}})
      to.integer(field);
    if (input.content) to.integer(*input.content);
  });
}

SavedInputs decode_inputs(Decoder& from) {
  SavedInputs inputs;
  decode_each(from, [&] {
    SavedInput& input = inputs[std::string(from.text())];
    input.stamp = {from.integer(), from.integer()};
    if (from.flag()) input.content = from.integer();
  });
  return inputs;
}

void encode_snapshot(const Snapshot& snapshot, io::OutputPiece& bytes) {
  Encoder to(bytes);
  bytes.add(magic);
  to.integer(format_version);
  to.text(snapshot.release);
  to.integer(snapshot.optimized);
  to.integer(snapshot.clock);
  encode_each(to, snapshot.arguments, [&](const auto& argument) {
    to.text(argument.first);
    to.integer(argument.second);
  });
  encode_each(to, snapshot.sources, [&](const SavedSource& source) {
    to.text(source.name);
    to.integer(source.is_library);
    to.integer(source.checksum);
  });
  encode_inputs(to, snapshot.inputs);
  encode_each(to, snapshot.values, [&](const SavedValue& value) { encode_value(to, value); });
  encode_each(to, snapshot.calls, [&](const SavedCall& call) { encode_call(to, call); });
  to.integer(checksum_of(bytes.bytes()));
}

Snapshot decode_snapshot(std::string_view bytes, std::string_view file) {
  Decoder from = open_envelope(bytes, file);
  Snapshot snapshot{std::string(from.text()), from.flag(), from.below(Index{1} << 62)};
  decode_each(from, [&] {
    Checksum& argument = snapshot.arguments[std::string(from.text())];
    argument = from.integer();
  });
  decode_each(from, [&] { snapshot.sources.push_back({std::string(from.text()), from.flag(), from.integer()}); });
  snapshot.inputs = decode_inputs(from);
  decode_each(from, [&] { snapshot.values.push_back(decode_value(from, std::ssize(snapshot.values))); });
  decode_each(from, [&] { snapshot.calls.push_back(decode_call(from, snapshot)); });
  from.require(from.remaining() == 0 && !snapshot.calls.empty(), "its parts do not add up");
  return snapshot;
}

std::vector<Value> restore_values(std::span<const SavedValue> saved, FunctionRef<Value(const Chunked&)> load) {
  std::vector<Value> values;
  for (const SavedValue& one : saved) {
    if (const auto* list = std::get_if<SavedList>(&one)) {
      List restored({}, list->names);
      for (const Index entry : list->entries) {
        make_frame_local(values[entry]);
        restored.entries.push_back(values[entry]);
      }
      values.emplace_back(std::move(restored));
    } else {
      values.push_back(std::holds_alternative<Value>(one) ? std::get<Value>(one) : load(std::get<Chunked>(one)));
    }
  }
  return values;
}

}  // namespace hoplop::checkpoint
