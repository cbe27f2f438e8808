#include "runtime/frame/transform_spec.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/json.hpp"

namespace hoplop::kernels {
namespace {

using Coding = ColumnPlan::Coding;

constexpr Index most_bins = 10'000'000;

std::string shown(const Value& value) {
  return value.is_scalar() ? to_text(value) : value.is_none() ? "missing" : "a list";
}

bool uses_ids(const SpecObject& spec) { return parse_boolean(spec.text("ids").value_or("")).value_or(false); }

// In lower case, and with hyphens for underscores.
std::string method_of(const SpecObject& entry) {
  std::string method = entry.text("method").value_or("");
  std::ranges::transform(method, method.begin(), [](char c) { return c == '_' ? '-' : to_lower(c); });
  return method;
}

class SpecReader {
 public:
  SpecReader(std::string_view text, const Frame& frame)
      : spec_(SpecObject::parse(text)), frame_(frame), by_id_(uses_ids(spec_)), plans_(frame.cols()) {
    for (Index c = 0; c < frame.cols() && !by_id_; ++c)
      if (const auto [entry, is_new] = positions_.try_emplace(frame.name(c), c); !is_new) entry->second = ambiguous;
  }

  std::vector<ColumnPlan> read() {
    constexpr std::string_view keys[] = {"ids", "recode", "dummycode", "hash", "K", "bin", "impute", "omit"};
    for (const std::string& key : spec_.list().names)
      if (std::ranges::count(keys, key) == 0)
        throw Error("the spec has the key {}: it may have ids, recode, dummycode, hash, K, bin, impute and omit",
                    in_quotes(key));
    for (const Value& entry : spec_.items("recode")) code_as(entry, Coding::Recode);
    for (const Value& entry : spec_.items("hash"))
      code_as(entry, Coding::Hash).buckets = spec_count(spec_["K"], INT32_MAX, "K");
    for (const Value& entry : spec_.items("bin")) read_bin(entry);
    for (const Value& entry : spec_.items("impute")) read_impute(entry);
    for (const Value& entry : spec_.items("omit")) plans_[column_of(entry)].omit = true;
    for (const Value& entry : spec_.items("dummycode")) {
      ColumnPlan& plan = plans_[column_of(entry)];
      plan.dummy = true;
      if (plan.coding == Coding::Pass) plan.coding = Coding::Recode;
    }
    return std::move(plans_);
  }

 private:
  static constexpr Index ambiguous = -1;

  Index column_of(const Value& entry) const {
    const Value column = entry.kind() == Kind::List ? SpecObject(entry)[by_id_ ? "id" : "name"] : entry;
    if (by_id_) return spec_count(column, frame_.cols(), "a column's id") - 1;
    if (!column.is_scalar()) throw Error("an entry of the spec has no name: to use id, add ids: true");
    const auto found = positions_.find(to_text(column));
    if (found != positions_.end() && found->second != ambiguous) return found->second;
    const std::string_view advice = column.is_number()     ? ": to count columns, add ids: true"
                                    : frame_.names.empty() ? ", as it has no names: read it with header=TRUE"
                                                           : "";
    throw Error("the spec names the column {}, but the frame has {}{}", in_quotes(to_text(column)),
                found == positions_.end() ? "none of that name" : "several of that name", advice);
  }

  ColumnPlan& code_as(const Value& entry, Coding coding) {
    const Index c = column_of(entry);
    if (plans_[c].coding != Coding::Pass && plans_[c].coding != coding)
      throw Error("the spec gives column {} more than one of recode, bin and hash", c + 1);
    plans_[c].coding = coding;
    return plans_[c];
  }

  void read_bin(const Value& value) {
    const SpecObject entry(value);
    ColumnPlan& plan = code_as(value, Coding::Bin);
    const std::string method = method_of(entry);
    plan.equal_height = method == "equi-height" || method == "equi-height-approx";
    if (!plan.equal_height && method != "equi-width")
      throw Error("the method of bin must be equi-width or equi-height, but it is {}", shown(entry["method"]));
    if (!entry["numbins"].is_none()) plan.buckets = spec_count(entry["numbins"], most_bins, "numbins");
  }

  void read_impute(const Value& value) {
    using enum ColumnPlan::Impute;
    const SpecObject entry(value);
    ColumnPlan& plan = plans_[column_of(value)];
    const std::string method = method_of(entry);
    plan.impute = method == "global-mean"   ? Mean
                  : method == "global-mode" ? Mode
                  : method == "constant"    ? Constant
                                            : No;
    if (plan.impute == No)
      throw Error("the method of impute must be global_mean, global_mode or constant, but it is {}",
                  shown(entry["method"]));
    plan.constant = entry.text("value").value_or("");
    if (plan.impute == Constant && plan.constant.empty()) throw Error("the method constant of impute needs a value");
  }

  SpecObject spec_;
  const Frame& frame_;
  bool by_id_;
  std::vector<ColumnPlan> plans_;
  std::unordered_map<std::string, Index> positions_;
};

}  // namespace

SpecObject SpecObject::parse(std::string_view spec) {
  try {
    return SpecObject(trimmed(spec).empty() ? List() : io::parse_json(spec));
  } catch (const Error& fault) {
    throw Error("the spec is not valid JSON: {}", fault.what());
  }
}

SpecObject::SpecObject(Value object) : object_(std::move(object)) {
  if (object_.kind() != Kind::List || list().names.size() != list().entries.size())
    throw Error("the spec needs an object in braces where it has {}", shown(object_));
}

Value SpecObject::operator[](std::string_view key) const {
  const auto at = std::ranges::find(list().names, key) - list().names.begin();
  return at < list().size() ? list().entries[at] : Value();
}

std::vector<Value> SpecObject::items(std::string_view key) const {
  const Value value = (*this)[key];
  if (value.is_none()) return {};
  return value.kind() == Kind::List && !value.as<List>().is_named() ? value.as<List>().entries : std::vector{value};
}

std::optional<std::string> SpecObject::text(std::string_view key) const {
  const Value value = (*this)[key];
  if (value.kind() == Kind::Bool) return value.truth() ? "true" : "false";
  return value.is_scalar() ? std::optional(to_text(value)) : std::nullopt;
}

Index spec_count(const Value& value, Index most, std::string_view what) {
  const double x = value.is_scalar() ? parse_double(to_text(value)).value_or(0) : 0;
  if (!(x >= 1 && x <= static_cast<double>(most) && x == std::trunc(x)))
    throw Error("in the spec, {} must be a whole number from 1 to {}, but it is {}", what, most, shown(value));
  return static_cast<Index>(x);
}

std::vector<ColumnPlan> parse_transform_spec(std::string_view spec, const Frame& frame) {
  return SpecReader(spec, frame).read();
}

bool spec_uses_ids(std::string_view spec) { return uses_ids(SpecObject::parse(spec)); }

}  // namespace hoplop::kernels
