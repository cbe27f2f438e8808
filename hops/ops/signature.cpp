#include "hops/ops/signature.hpp"

#include <charconv>
#include <stdexcept>
#include <string>

namespace hoplop::hops {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// The items of "(a, b)". Commas inside quotes do not count.
std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  bool quoted = false;
  for (std::size_t begin = 1, i = 1; i < list.size(); ++i) {
    quoted ^= list[i] == '\'';
    if (quoted || (list[i] != ',' && i + 1 < list.size())) continue;
    if (i > begin) items.push_back(trimmed(list.substr(begin, i - begin)));
    begin = i + 1;
  }
  return items;
}

Value parse_default(std::string_view text) {
  if (text == "none") return {};
  if (text == "TRUE" || text == "FALSE") return text == "TRUE";
  if (text.starts_with('\'')) return std::string(text.substr(1, text.size() - 2));
  std::int64_t integer = 0;
  if (std::from_chars(text.begin(), text.end(), integer).ptr == text.end()) return integer;
  return std::stod(std::string(text));
}

Facts::Type parse_type(std::string_view text) {
  using Type = Facts::Type;
  constexpr std::pair<std::string_view, Type> types[] = {
      {"any", Type::Unknown},   {"none", Type::None},   {"scalar", Type::Scalar}, {"number", Type::Number},
      {"bool", Type::Bool},     {"int", Type::Int},     {"double", Type::Double}, {"string", Type::String},
      {"matrix", Type::Matrix}, {"frame", Type::Frame}, {"list", Type::List}};
  for (const auto& [name, type] : types)
    if (name == text) return type;
  throw std::logic_error("a signature has the unknown type " + std::string(text));
}

std::string_view name_of(std::string_view item) { return trimmed(item.substr(0, item.find_first_of(":="))); }

}  // namespace

Signature Signature::parse(std::string_view text) {
  Signature signature;
  const std::size_t arrow = text.rfind("->");
  for (const std::string_view item : items_of(trimmed(text.substr(0, arrow)))) {
    if (item == "...") {
      signature.variadic = true;
      continue;
    }
    Parameter& parameter = signature.parameters.emplace_back(Parameter{name_of(item), {}});
    if (const std::size_t equals = item.find('='); equals != npos)
      parameter.fallback = parse_default(trimmed(item.substr(equals + 1)));
  }
  const std::string_view result = trimmed(text.substr(arrow + 2));
  signature.result = result.starts_with('(') ? Facts::Type::List : parse_type(result);
  if (result.starts_with('('))
    for (const std::string_view item : items_of(result)) signature.outputs.push_back(name_of(item));
  return signature;
}

std::optional<std::size_t> Signature::position_of(std::string_view parameter) const {
  for (std::size_t i = 0; i < parameters.size(); ++i)
    if (parameters[i].name == parameter) return i;
  return std::nullopt;
}

}  // namespace hoplop::hops
