#include "interpreter/cli/config.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <pugixml.hpp>

namespace hoplop {
namespace {

// Settings with which SystemDS gives up precision. Its other settings only tune its engine.
struct Lossy {
  std::string_view key;
  std::string_view value;
};
constexpr Lossy lossy_settings[] = {{"sysds.floating.point.precision", "single"}, {"sysds.compressed.lossy", "true"}};

}  // namespace

void apply_config(const std::string& path, Options& options) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_file(path.c_str(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!parsed) throw Error("cannot read the configuration '{}': {}", path, parsed.description());
  for (const pugi::xml_node& setting : document.document_element().children()) {
    const std::string_view key = setting.name(), value = setting.child_value();
    if (setting.type() != pugi::node_element) continue;
    if (key == "sysds.defaultblocksize") {
      options.settings.block_size = setting.text().as_llong();
      if (options.settings.block_size < 1) throw Error("{} in '{}' must be a positive integer", key, path);
    }
    if (!key.starts_with("sysds."))
      options.notes.push_back(fmt::format("{} has the unknown setting {}, which is ignored", path, key));
    for (const Lossy& lossy : lossy_settings)
      if (key == lossy.key && boost::iequals(value, lossy.value))
        options.notes.push_back(
            fmt::format("{} = {} is ignored: Hoplop always computes in double precision", key, value));
  }
}

}  // namespace hoplop
