#include "hops/ops/table.hpp"

#include <memory>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

namespace hoplop::hops {
namespace {

std::string_view first_name(const OpDef& def) { return def.name.substr(0, def.name.find('|')); }

// Signatures are parsed on first use, which keeps start-up short.
class Table {
 public:
  Table() {
    for (const OpGroup& group : operator_groups())
      for (const OpDef& def : group.entries) add(def);
  }

  const Operator* find(std::string_view name) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end() || !found->second->def) return nullptr;
    Entry& entry = *found->second;
    const std::lock_guard lock(mutex_);
    if (!entry.ready) entry.ready.emplace(*entry.def, entry.variants);
    return &*entry.ready;
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    for (const auto& [name, entry] : by_name_) all.push_back(name);
    return all;
  }

 private:
  struct Entry {
    const OpDef* def = nullptr;
    std::vector<const OpDef*> variants;
    std::optional<Operator> ready;
  };

  void add(const OpDef& def) {
    const bool is_or = def.name.starts_with('|');  // The one name that holds the separator.
    std::shared_ptr<Entry>& entry = by_name_[is_or ? def.name : first_name(def)];
    if (!entry) entry = std::make_shared<Entry>();
    if (def.variant_for != Kind::None) return entry->variants.push_back(&def);
    if (entry->def) throw std::logic_error(fmt::format("the operator {} is defined twice", def.name));
    entry->def = &def;
    for (std::string_view rest = def.name; !is_or && rest.find('|') != std::string_view::npos;) {
      rest.remove_prefix(rest.find('|') + 1);
      by_name_[rest.substr(0, rest.find('|'))] = entry;
    }
  }

  std::unordered_map<std::string_view, std::shared_ptr<Entry>> by_name_;
  std::mutex mutex_;
};

Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

Operator::Operator(const OpDef& def, std::span<const OpDef* const> variants)
    : def_(def), signature_(Signature::parse(def.signature)), variants_(variants.begin(), variants.end()) {
  names_.name = def.name.starts_with('|') ? def.name : first_name(def);
  for (const Parameter& parameter : signature_.parameters) names_.parameters.push_back(parameter.name);
  kernels_.fill(def.kernel);
  for (const OpDef* variant : variants) kernels_[static_cast<std::size_t>(variant->variant_for)] = variant->kernel;
}

Facts Operator::infer(Inputs inputs) const {
  for (const OpDef* variant : variants_) {
    if (inputs[0].type == Facts::Type::Unknown) return {};
    if (inputs[0].type != (variant->variant_for == Kind::Frame ? Facts::Type::Frame : Facts::Type::List)) continue;
    return variant->shape ? variant->shape(inputs) : Facts{.type = Signature::parse(variant->signature).result};
  }
  return def_.shape ? def_.shape(inputs) : Facts{.type = signature_.result};
}

const Operator* find_operator(std::string_view name) { return table().find(name); }

const Operator& get_operator(std::string_view name) {
  const Operator* op = find_operator(name);
  if (!op) throw std::logic_error(fmt::format("there is no operator {}", name));
  return *op;
}

std::vector<std::string_view> operator_names() { return table().names(); }

}  // namespace hoplop::hops
