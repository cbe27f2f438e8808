#include "interpreter/cli/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>

#include "interpreter/cli/arguments.hpp"
#include "interpreter/cli/config.hpp"
#include "interpreter/cli/option_table.hpp"
#include "interpreter/link/suggest.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

// Two dashes do as well as one.
const OptionSpec* spec_of(std::string_view word) {
  if (!word.starts_with('-')) return nullptr;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const auto found = std::ranges::find(option_specs(), word == "h" ? "help" : word, &OptionSpec::name);
  return found == option_specs().end() ? nullptr : &*found;
}

// SystemDS's style, for Boost's parser: one dash, and values that run up to the next known option.
std::vector<po::option> take_option(Words& words) {
  if (!words[0].starts_with('-')) words.insert(words.begin(), "-f");
  const OptionSpec* spec = spec_of(words[0]);
  if (!spec) {
    std::vector<std::string_view> known;
    for (const OptionSpec& candidate : option_specs()) known.emplace_back(candidate.name);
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
    for (const OptionSpec& spec : option_specs())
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

SimdLevel parse_simd(const std::string& given) {
  const std::string level = boost::to_lower_copy(given);
  if (level == "avx2") return SimdLevel::Avx2;
  if (level == "none") return SimdLevel::None;
  throw Error("-simd needs avx2 or none, not '{}'", given);
}

lops::ExecMode parse_exec(const std::string& given) {
  const std::string mode = boost::to_lower_copy(given);
  if (mode == "singlenode") return lops::ExecMode::SingleNode;
  if (mode == "hybrid") return lops::ExecMode::Hybrid;
  if (mode == "mpi" || mode == "spark") return lops::ExecMode::Mpi;
  throw Error("-exec needs singlenode, hybrid or mpi, not '{}'", given);
}

void choose_explanation(const std::string& given, Options& options) {
  const std::string level = boost::to_lower_copy(given);
  options.explain_as_dot = level == "dot";
  if (options.explain_as_dot) return;
  lops::Settings& settings = options.settings;
  const bool both = level.empty() || level == "codegen" || level == "codegen_recompile";
  settings.explain_hops = both || level == "hops" || level == "recompile_hops";
  settings.explain_lops = both || level == "runtime" || level == "recompile_runtime";
  if (!settings.explain_hops && !settings.explain_lops)
    throw Error("-explain takes hops, runtime or dot, not '{}'", given);
}

std::vector<std::filesystem::path> library_folders(const Given& given) {
  const Words folders = given.all("lib");
  std::error_code ignored;
  for (const std::string& folder : folders)
    if (!std::filesystem::is_directory(folder, ignored)) throw Error("-lib needs a folder, and '{}' is none", folder);
  return {folders.begin(), folders.end()};
}

void choose_script(const Given& given, Options& options) {
  const Words files = given.all("f");
  const std::size_t scripts = files.size() + given.all("s").size();
  options.has_script = scripts > 0;
  options.opens_prompt = given.has("i") || (scripts == 0 && isatty(STDIN_FILENO));
  for (const char* name : {"stats", "mem", "report", "check", "checkpoint"})
    if (options.opens_prompt && given.has(name))
      throw Error("-{} needs a script, and does not work at the prompt", name);
  if (scripts == 0 && given.has("clean")) options.action = Options::Action::Nothing;  // No run leaves scratch files.
  if (scripts > 1)
    throw Error("only one script can run, but {} are given; put its arguments after -args or -nvargs", scripts);
  if (!files.empty()) options.file = files[0];
  options.script.name = options.file.value_or("<script>");
  options.script.text = given.one("s").value_or("");
  if (given.has("args") && given.has("nvargs")) throw Error("-args and -nvargs cannot be used together");
  options.script.arguments =
      given.has("args") ? positional_arguments(given.all("args")) : named_arguments(given.all("nvargs"));
  options.script.library_folders = library_folders(given);
}

void choose_checkpoints(const Given& given, Options& options) {
  options.checkpoint_folder = given.one("checkpoint");
  if (options.checkpoint_folder == "") throw Error("-checkpoint needs its DIR");
  const std::optional<std::string> seconds = given.one("checkpoint-every");
  if (!seconds) return;
  if (!options.checkpoint_folder) throw Error("-checkpoint-every needs -checkpoint DIR");
  options.checkpoint_seconds = parse_double(*seconds).value_or(0);
  if (!(options.checkpoint_seconds > 0)) throw Error("-checkpoint-every needs seconds above 0, not '{}'", *seconds);
}

void choose_engine(const Given& given, Options& options) {
  constexpr int largest = 1 << 30, most_threads = 4096;
  lops::Settings& settings = options.settings;
  if (const auto path = given.one("config")) apply_config(*path, options);
  if (const auto mode = given.one("exec")) settings.exec = parse_exec(*mode);
  if (const auto size = given.one("memory")) options.memory_bytes = parse_size(*size);
  options.scratch_folder = given.one("scratch").value_or("");
  if (const auto size = given.integer("blocksize", 1, largest)) settings.block_size = *size;
  if (given.has("explain")) choose_explanation(given.one("explain").value_or(""), options);
  if (const auto level = given.one("simd")) options.simd = parse_simd(*level);
  options.threads = given.integer("threads", 1, most_threads);
  settings.optimize = given.integer("optlevel", 0, 9) != 0;
  settings.collect_statistics = given.has("stats");
  options.costliest_operations = given.integer("stats", 0, largest).value_or(options.costliest_operations);
  options.report_memory = given.has("mem");
  options.report_page = given.one("report");
  options.only_checks = given.has("check");
}

}  // namespace

Options parse_options(const Words& words) try {
  const Given given(words);
  if (given.has("help"))
    return {.action = Options::Action::Help,
            .help_topic = given.one("help"),
            .script = {.library_folders = library_folders(given)}};
  if (given.has("version")) return {.action = Options::Action::Version};
  Options options;
  for (const OptionSpec& spec : option_specs()) {
    if (spec.support == Support::Refused && given.has(spec.name))
      throw Error("-{} is not supported: {}", spec.name, spec.help);
    if (spec.support == Support::Noted && given.has(spec.name))
      options.notes.push_back(fmt::format("-{} is ignored: {}", spec.name, spec.help));
  }
  choose_script(given, options);
  choose_engine(given, options);
  choose_checkpoints(given, options);
  if (options.opens_prompt && options.explain_as_dot)
    throw Error("-explain dot needs a script, and does not work at the prompt");
  return options;
} catch (const po::error& error) {
  throw Error("{}", error.what());
}

}  // namespace hoplop
