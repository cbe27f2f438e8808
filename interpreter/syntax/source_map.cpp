#include "interpreter/syntax/source_map.hpp"

#include <algorithm>

#include "runtime/text/characters.hpp"

namespace hoplop {
namespace {

constexpr std::uint32_t first_inlined = std::uint32_t{1} << 31;

}  // namespace

SourceFile& SourceMap::add(std::string name, std::string text) {
  const std::lock_guard lock(mutex_);
  if (next_base_ + text.size() > most_bytes) throw Error("{} takes the scripts past their limit of 1 GB", name);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  SourceFile& file = files_.emplace_back(SourceFile{std::move(name), std::move(text), next_base_, {0}, {}});
  next_base_ += file.text.size() + 1;
  for (std::size_t end = 0; (end = file.text.find('\n', end)) != std::string::npos;) file.line_starts.push_back(++end);
  return file;
}

Location SourceMap::inlined(Location inside, CallSite call) {
  const std::lock_guard lock(mutex_);
  inlined_.push_back({inside, call});
  return static_cast<Location>(first_inlined + inlined_.size() - 1);
}

const SourceMap::Inlined* SourceMap::as_inlined(Location where) const {
  const auto number = static_cast<std::uint32_t>(where);
  return number >= first_inlined ? &inlined_[number - first_inlined] : nullptr;
}

Location SourceMap::in_file(Location where) const { return as_inlined(where) ? as_inlined(where)->inside : where; }

SourceMap::Position SourceMap::position(Location where) const {
  const auto number = static_cast<std::uint32_t>(in_file(where));
  const SourceFile& file = *std::prev(std::ranges::upper_bound(files_, number, {}, &SourceFile::base));
  const std::uint32_t offset = number - file.base;
  const std::size_t line = std::ranges::upper_bound(file.line_starts, offset) - file.line_starts.begin();
  constexpr std::size_t longest_rest = 1000;  // More is never shown, and a line may be very long.
  const std::string_view text = file.text, rest = text.substr(offset, longest_rest);
  return {&file, line, text.substr(0, offset).substr(file.line_starts[line - 1]),
          rest.substr(0, rest.find_first_of("\r\n"))};
}

std::string SourceMap::Position::with_column() const {
  return fmt::format("{}:{}:{}", printable(file->name), line, std::ranges::count_if(before, starts_character) + 1);
}

// A long line is shown only near the place.
std::string SourceMap::Position::quoted() const {
  constexpr std::size_t reach = 120;
  std::size_t from = before.size() > reach ? before.size() - reach : 0;
  while (from < before.size() && !starts_character(before[from])) ++from;
  std::size_t to = std::min(after.size(), reach);
  while (to > 0 && to < after.size() && !starts_character(after[to])) --to;
  const std::string lead = (from > 0 ? "..." : "") + printable(before.substr(from));
  std::string indent;
  for (const char c : lead)
    if (starts_character(c)) indent += c == '\t' ? '\t' : ' ';
  const std::string number = fmt::format("{:5}", line);
  return fmt::format("\n{} | {}{}{}\n{} | {}^", number, lead, printable(after.substr(0, to)),
                     to < after.size() ? "..." : "", std::string(number.size(), ' '), indent);
}

std::string_view SourceLine::text() const {
  const std::string_view rest = std::string_view(file->text).substr(file->line_starts[number - 1]);
  const std::string_view line = rest.substr(0, rest.find('\n'));
  return line.substr(0, line.size() - line.ends_with('\r'));
}

std::vector<SourceLine> SourceMap::lines_of(Location where) const {
  const std::lock_guard lock(mutex_);
  std::vector<SourceLine> lines;
  for (;; where = as_inlined(where)->call.where) {
    const Position place = position(where);
    lines.push_back({place.file, place.line, in_file(where)});
    if (!as_inlined(where)) return lines;
  }
}

std::string SourceMap::describe(Location where) const {
  if (where == Location::Unknown) return "?";
  const std::lock_guard lock(mutex_);
  const Position place = position(where);
  return fmt::format("{}:{}", printable(place.file->name), place.line);
}

std::string SourceMap::describe_with_column(Location where) const {
  const std::lock_guard lock(mutex_);
  return position(where).with_column();
}

std::string SourceMap::describe_statement(Location where) const {
  const Position place = position(where);
  const auto next = std::ranges::upper_bound(place.file->statement_starts, in_file(where));
  if (next == place.file->statement_starts.begin()) return "";
  const Position start = position(next[-1]);
  return start.line == place.line ? "" : fmt::format("\n  in the statement that starts at {}", start.with_column());
}

std::vector<CallSite> SourceMap::with_inlined(Location where, std::span<const CallSite> calls) const {
  std::vector<CallSite> stack;
  const auto add_inlined = [&](Location place) {
    for (; const Inlined* frame = as_inlined(place); place = frame->call.where) stack.push_back(frame->call);
  };
  add_inlined(where);
  for (const CallSite& call : calls) {
    stack.push_back(call);
    add_inlined(call.where);
  }
  return stack;
}

std::string SourceMap::describe_calls(std::span<const CallSite> stack) const {
  constexpr std::size_t shown = 10;  // At each end.
  std::string text;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (i == shown && stack.size() > 2 * shown + 1) {
      i = stack.size() - shown;
      text += fmt::format("\n  ... {} more calls ...", i - shown);
    }
    text += fmt::format("\n  in {}, called at {}", stack[i].function, position(stack[i].where).with_column());
  }
  return text;
}

std::string SourceMap::report(const Error& error, std::span<const CallSite> calls, std::string_view severity) const {
  if (error.where() == Location::Unknown) return fmt::format("hoplop: {}: {}", severity, error.what());
  const std::lock_guard lock(mutex_);
  const std::vector<CallSite> all_calls = with_inlined(error.where(), calls);
  std::span<const CallSite> stack = all_calls;
  Location where = error.where();
  std::string origin;
  for (; position(where).file->is_bundled && !stack.empty(); stack = stack.subspan(1)) {
    origin = fmt::format("\n  raised inside the library, at {}", position(error.where()).with_column());
    where = stack.front().where;
  }
  const Position place = position(where);
  return fmt::format("{}: {}: {}{}{}{}{}", place.with_column(), severity, error.what(), place.quoted(), origin,
                     describe_statement(where), describe_calls(stack));
}

SourceMap& source_map() {
  static SourceMap instance;
  return instance;
}

}  // namespace hoplop
