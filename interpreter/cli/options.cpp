#include "interpreter/cli/options.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>

#include "interpreter/cli/arguments.hpp"
#include "interpreter/cli/config.hpp"
#include "interpreter/link/suggest.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

enum class Support : std::uint8_t {
  Full,
  Ignored,  // Steers SystemDS's engine, and changes no result.
  Noted,    // The run goes on without what was asked for.
  Refused,
};

struct Spec {
  const char* name;
  // As the usage shows them: none, "VALUE", an optional "[VALUE]", or any number of "[VALUES ...]".
  std::string_view values;
  const char* help;  // For a Noted or Refused option, the reason.
  Support support = Support::Full;

  bool needs_value() const { return !values.empty() && values[0] != '['; }
  bool takes_list() const { return values.find("...") != std::string_view::npos; }
};

constexpr const char* no_federation = "Hoplop has no federated mode";
constexpr const char* no_report = "Hoplop has no such report; -stats gives its own";

constexpr Spec specs[] = {
    {"f", "FILE", "run a script; the -f may be left out"},
    {"s", "TEXT", "run this text as a script"},
    {"nvargs", "[NAME=VALUE ...]", "set $NAME"},
    {"args", "[VALUE ...]", "set $1, $2, ..."},
    {"lib", "DIR", "look for library functions and sourced files here; may be repeated"},
    {"exec", "MODE", "singlenode, hybrid (the default) or mpi; spark means mpi"},
    {"threads", "N", "threads for each process (default: its CPUs)"},
    {"memory", "SIZE", "memory for the data of each process, such as 512M or 8G"},
    {"blocksize", "N", "rows and columns of a block of a distributed matrix (default: 1000)"},
    {"optlevel", "N", "0 turns rewrites, fusion and inlining off"},
    {"explain", "[hops|runtime]", "print each plan when it is made (default: both levels)"},
    {"stats", "[N]", "report the N (10) costliest operations"},
    {"mem", "", "report the peak memory"},
    {"config", "FILE", "read SystemDS's XML settings"},
    {"version", "", "print the version"},
    {"help", "[NAME]", "print this text, or what a builtin takes and gives"},
    {"clean", "", "", Support::Ignored},
    {"seed", "N", "", Support::Ignored},
    {"debug", "", "", Support::Ignored},
    {"ooc", "", "", Support::Ignored},
    {"lineage", "[MODE ...]", "", Support::Ignored},
    {"sparseIntermediate", "", "", Support::Ignored},
    {"noFedRuntimeConversion", "", "", Support::Ignored},
    {"gpu", "[force]", "Hoplop runs on the CPU", Support::Noted},
    {"ngrams", "[SIZES ...]", no_report, Support::Noted},
    {"fedStats", "[N]", no_federation, Support::Noted},
    {"oocStats", "[N]", no_report, Support::Noted},
    {"oocLogEvents", "[DIR]", no_report, Support::Noted},
    {"federatedCompilation", "[KEY=VALUE ...]", no_federation, Support::Noted},
    {"checkPrivacy", "", no_federation, Support::Noted},
    {"fedMonitoringAddress", "ADDRESS", no_federation, Support::Noted},
    {"monitorId", "ID", no_federation, Support::Noted},
    {"w", "[PORT]", no_federation, Support::Refused},
    {"fedMonitoring", "[PORT]", no_federation, Support::Refused},
    {"python", "[PORT]", "Hoplop has no server for Python", Support::Refused},
};

// Two dashes do as well as one.
const Spec* spec_of(std::string_view word) {
  if (!word.starts_with('-')) return nullptr;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const Spec* found = std::ranges::find(specs, word == "h" ? "help" : word, &Spec::name);
  return found == std::end(specs) ? nullptr : found;
}

// SystemDS's style, for Boost's parser: one dash, and values that run up to the next known option.
std::vector<po::option> take_option(Words& words) {
  if (!words[0].starts_with('-')) words.insert(words.begin(), "-f");
  const Spec* spec = spec_of(words[0]);
  if (!spec) {
    std::vector<std::string_view> known;
    for (const Spec& candidate : specs) known.emplace_back(candidate.name);
    throw Error("unknown option {}{}", words[0], suggest(std::string_view(words[0]).substr(1), known));
  }
  auto end = words.begin() + 1;
  const auto at_value = [&] { return end != words.end() && !spec_of(*end); };
  if (spec->needs_value() && !at_value()) throw Error("-{} needs its {}", spec->name, spec->values);
  if (spec->takes_list())
    while (at_value()) ++end;
  else if (spec->needs_value() ||
           (!spec->values.empty() && at_value() && !end->ends_with(".dml") && !end->starts_with('-')))
    ++end;
  const po::option option(spec->name, {words.begin() + 1, end});
  words.erase(words.begin(), end);
  return {option};
}

// The values of each option that was given.
class Given {
 public:
  explicit Given(const Words& words) {
    po::options_description description;
    for (const Spec& spec : specs)
      description.add_options()(spec.name, po::value<Words>()->zero_tokens()->multitoken());
    po::store(po::command_line_parser(words).options(description).extra_style_parser(take_option).run(), values_);
  }

  bool has(const char* name) const { return values_.count(name) > 0; }
  Words all(const char* name) const { return has(name) ? values_[name].as<Words>() : Words(); }
  // The last one wins.
  std::optional<std::string> one(const char* name) const {
    const Words values = all(name);
    return values.empty() ? std::nullopt : std::optional(values.back());
  }
  std::optional<int> integer(const char* name, int least, int most) const {
    const std::optional<std::string> text = one(name);
    if (!text) return std::nullopt;
    int number = 0;
    const auto [end, fault] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (fault != std::errc() || *end != '\0' || number < least || number > most)
      throw Error("-{} needs an integer from {} to {}, not '{}'", name, least, most, *text);
    return number;
  }

 private:
  po::variables_map values_;
};

double parse_size(const std::string& given) {
  std::string text = boost::to_upper_copy(given);
  for (const std::string_view bytes : {"IB", "B"})
    if (text.ends_with(bytes)) text.resize(text.size() - bytes.size());
  const std::size_t unit = text.empty() ? std::string::npos : std::string_view("KMGT").find(text.back());
  if (unit != std::string::npos) text.pop_back();
  const double size = parse_double(text).value_or(0) * (unit == std::string::npos ? 1 : std::pow(1024.0, unit + 1));
  if (!std::isfinite(size) || size < 1024) throw Error("-memory needs a size such as 512M or 8G, not '{}'", given);
  return size;
}

lops::ExecMode parse_exec(const std::string& given) {
  const std::string mode = boost::to_lower_copy(given);
  if (mode == "singlenode") return lops::ExecMode::SingleNode;
  if (mode == "hybrid") return lops::ExecMode::Hybrid;
  if (mode == "mpi" || mode == "spark") return lops::ExecMode::Mpi;
  throw Error("-exec needs singlenode, hybrid or mpi, not '{}'", given);
}

void choose_explanation(const std::string& given, lops::Settings& settings) {
  const std::string level = boost::to_lower_copy(given);
  const bool both = level.empty() || level == "codegen" || level == "codegen_recompile";
  settings.explain_hops = both || level == "hops" || level == "recompile_hops";
  settings.explain_lops = both || level == "runtime" || level == "recompile_runtime";
  if (!settings.explain_hops && !settings.explain_lops) throw Error("-explain takes hops or runtime, not '{}'", given);
}

void choose_script(const Given& given, Options& options) {
  const Words files = given.all("f");
  const std::size_t scripts = files.size() + given.all("s").size();
  if (scripts == 0 && given.has("clean"))
    options.action = Options::Action::Nothing;  // No run leaves scratch files.
  else if (scripts == 0)
    throw Error("there is no script to run; give a file, or -s TEXT (-help lists the options)");
  if (scripts > 1)
    throw Error("only one script can run, but {} are given; put its arguments after -args or -nvargs", scripts);
  if (!files.empty()) options.file = files[0];
  options.script.name = options.file.value_or("<script>");
  options.script.text = given.one("s").value_or("");
  if (given.has("args") && given.has("nvargs")) throw Error("-args and -nvargs cannot be used together");
  options.script.arguments =
      given.has("args") ? positional_arguments(given.all("args")) : named_arguments(given.all("nvargs"));
  for (const std::string& folder : given.all("lib")) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored)) throw Error("-lib needs a folder, and '{}' is none", folder);
    options.script.library_folders.emplace_back(folder);
  }
}

void choose_engine(const Given& given, Options& options) {
  constexpr int largest = 1 << 30, most_threads = 4096;
  lops::Settings& settings = options.settings;
  if (const auto path = given.one("config")) apply_config(*path, options);
  if (const auto mode = given.one("exec")) settings.exec = parse_exec(*mode);
  if (const auto size = given.one("memory")) options.memory_bytes = parse_size(*size);
  if (const auto size = given.integer("blocksize", 1, largest)) settings.block_size = *size;
  if (given.has("explain")) choose_explanation(given.one("explain").value_or(""), settings);
  options.threads = given.integer("threads", 1, most_threads);
  settings.optimize = given.integer("optlevel", 0, 9) != 0;
  settings.collect_statistics = given.has("stats");
  options.costliest_operations = given.integer("stats", 0, largest).value_or(options.costliest_operations);
  options.report_memory = given.has("mem");
}

}  // namespace

Options parse_options(const Words& words) try {
  const Given given(words);
  if (given.has("help")) return {.action = Options::Action::Help, .help_topic = given.one("help")};
  if (given.has("version")) return {.action = Options::Action::Version};
  Options options;
  for (const Spec& spec : specs) {
    if (spec.support == Support::Refused && given.has(spec.name))
      throw Error("-{} is not supported: {}", spec.name, spec.help);
    if (spec.support == Support::Noted && given.has(spec.name))
      options.notes.push_back(fmt::format("-{} is ignored: {}", spec.name, spec.help));
  }
  choose_script(given, options);
  choose_engine(given, options);
  return options;
} catch (const po::error& error) {
  throw Error("{}", error.what());
}

std::string usage() {
  std::string text =
      "usage: hoplop (FILE | -f FILE | -s TEXT) [options] [-nvargs NAME=VALUE ... | -args VALUE ...]\n\n";
  for (const Spec& spec : specs)
    if (spec.support == Support::Full)
      text += fmt::format("  {:26}{}\n", fmt::format("-{} {}", spec.name, spec.values), spec.help);
  return text + "\nSystemDS's other switches are accepted where they cannot change a result.\n";
}

}  // namespace hoplop
