#include "interpreter/checkpoint/checkpoints.hpp"

#include <algorithm>
#include <filesystem>

#include "interpreter/checkpoint/places.hpp"
#include "interpreter/checkpoint/values.hpp"
#include "interpreter/run/watcher.hpp"
#include "lops/settings.hpp"
#include "lops/statistics.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/progress.hpp"
#include "runtime/checkpoint/folder.hpp"
#include "runtime/checkpoint/journal.hpp"
#include "runtime/text/number_text.hpp"
#include "runtime/text/output.hpp"

namespace hoplop::checkpoint {
namespace {

using Ids = std::set<std::int64_t>;

constexpr double default_seconds_between = 300;
constexpr double work_per_checkpoint = 100;  // The default stretches to this many times what the last one took.
constexpr double longest_wait_for_good_place = 0.02;

std::map<std::string, Checksum> checksums_of(const ScriptArguments& arguments) {
  std::map<std::string, Checksum> checksums;
  for (const auto& [name, value] : arguments) checksums[name] = checksum_of(to_text(value));
  return checksums;
}

Checksum checksum_of_command(const Program& program) {
  Checksum job = checksum_of(program.main().module->text);
  for (const auto& [name, value] : checksums_of(program.arguments())) job = checksum_of(name, job ^ value);
  return job;
}

std::string file_name_of(const Module& module) { return std::filesystem::path(module.path).filename(); }

Ids ids_in(const Snapshot& snapshot) {
  Ids ids;
  for (const SavedValue& value : snapshot.values)
    if (const auto* chunked = std::get_if<Chunked>(&value)) ids.insert(chunked->id);
  return ids;
}

// Whether a release that compiles the script in another way is likely to find the place again.
bool is_good_place(const Step& step) {
  return step.loop_state != no_slot || step.exit == Exit::Branch || step.exit == Exit::Enter;
}

class Checkpoints {
 public:
  Checkpoints(Program& program, const Settings& settings)
      : program_(program),
        settings_(settings),
        folder_(settings.folder),
        journal_(folder_.path(), checksum_of_command(program)),
        machine_(program, program.main()) {}

  void run() {
    Machine::Pause start = resume();
    schedule_checkpoint(settings_.seconds_between.value_or(default_seconds_between));
    machine_.on_checkpoint([this](const Machine::Pause& pause) { attend(pause); });
    machine_.run(std::move(start));
    flush_output();
    if (number_ > 0) journal_.sync_written();
    // In this order, a kill leaves either a checkpoint with all that it needs, or nothing that a new run would use.
    if (number_ > 0) journal_.keep_epochs({1, number_ + 1});
    folder_.prune({}, {});
    journal_.keep_epochs({});
  }

 private:
  const Places& places_of(const Function& function) { return places_.try_emplace(&function, function).first->second; }

  // In a function, the script's own call of it says more.
  Location place_of(const Machine::Pause& pause) const {
    const std::vector<Machine::Call> calls = machine_.calls(pause.step, 2);
    if (calls.size() > 1 || !pause.parfor_left.empty()) return calls[0].step->where;
    return location_of(program_.main().steps[pause.step->edges[pause.edge].target]);
  }

  void attend(const Machine::Pause& pause) {
    if (!is_good_place(*pause.step) && -seconds_until_checkpoint() < longest_wait_for_good_place) return;
    flush_output();
    const std::int64_t began = ScriptClock::now();
    if (try_to_save(pause) && attention::wanted.signal != 0)
      throw Suspended(fmt::format("stopped at {} with checkpoint {} in {}; the same command resumes",
                                  source_map().describe(place_of(pause)), number_, folder_.path()));
    const double seconds = static_cast<double>(ScriptClock::now() - began) * 1e-9 + pause.seconds_idle;
    schedule_checkpoint(
        settings_.seconds_between.value_or(std::max(default_seconds_between, work_per_checkpoint * seconds)));
  }

  // A full disk is no reason to end a run that may well finish.
  bool try_to_save(const Machine::Pause& pause) {
    try {
      save(pause);
      prune();
      return true;
    } catch (const Error& error) {
      attention::stop_if_interrupted();
      try {
        prune();
      } catch (const Error&) {  // The first fault says more.
      }
      if (attention::wanted.signal != 0) throw Error("stopped by a signal, but without a checkpoint: {}", error.what());
      write_note(fmt::format("hoplop: warning: going on without a new checkpoint: {}", error.what()));
      return false;
    }
  }

  void save(const Machine::Pause& pause) {
    const Activity activity([] { return std::string("saving a checkpoint"); });
    const lops::ProfiledTask profiled("saving checkpoints", place_of(pause));
    Snapshot snapshot{settings_.release, lops::settings().optimize, ScriptClock::now(),
                      checksums_of(program_.arguments())};
    snapshot.inputs = journal_.settle();
    std::unordered_map<const Module*, Index> positions;
    for (const Module& module : program_.modules().all()) {
      positions[&module] = std::ssize(snapshot.sources);
      const bool is_library = std::ranges::count(program_.modules().libraries(), &module) > 0;
      snapshot.sources.push_back({file_name_of(module), is_library, checksum_of(module.text)});
    }
    ValueSaver saver(folder_.path(), stored_);
    const auto save_value = [&](const Value& value) { return saver.save(value); };
    const std::vector<Machine::Call> calls = machine_.calls(pause.step);
    for (const Machine::Call& call : calls) {
      SavedCall& saved = snapshot.calls.emplace_back(SavedCall{positions.at(call.function->module)});
      if (call.function != &program_.main()) saved.function = call.function->name();
      places_of(*call.function).describe(call, &call == &calls.back() ? &pause : nullptr, save_value, saved);
    }
    snapshot.values = std::move(saver.values);
    io::OutputPiece bytes;
    encode_snapshot(snapshot, bytes);
    folder_.commit(number_ + 1, bytes.bytes());
    journal_.begin_epoch(++number_);
    stored_ = std::move(saver.stored);
    earlier_ids_ = std::exchange(ids_, ids_in(snapshot));
  }

  // Keeps the newest checkpoint and the one before.
  void prune() {
    Ids needed = ids_;
    needed.insert(earlier_ids_.begin(), earlier_ids_.end());
    folder_.prune({number_ - 1, number_ + 1}, needed);
    journal_.keep_epochs({number_ - 1, number_ + 1});
  }

  Snapshot read_snapshot(Index number) const {
    return decode_snapshot(contents_of(folder_.file_of(number)), folder_.file_of(number));
  }

  Machine::Pause resume() {
    const std::vector<Index> numbers = folder_.numbers();
    for (const Index number : numbers) try {
        return resume_from(number);
      } catch (const Error& error) {
        if (!is_damage(error)) throw;
        if (number == numbers.back() && number > 1) refuse(error.what());
        write_note(fmt::format("hoplop: note: passing over checkpoint {}: {}", number, error.what()));
      }
    // A run that had no whole checkpoint yet may still have replaced its inputs.
    journal_.keep_epochs({0, numbers.empty() ? 1 : INT64_MAX});
    if (journal_.changed_input(0, {})) journal_.keep_epochs({});
    put_files_back(0, {});
    prune();
    return {program_.main().steps.data()};
  }

  void put_files_back(Index number, SavedInputs inputs) {
    for (const std::string& path : journal_.go_back_to(number, std::move(inputs)))
      write_note(fmt::format("hoplop: note: {}, which the unfinished run in {} had replaced, is back as it was at {}",
                             path, folder_.path(), number == 0 ? "its start" : "its checkpoint"));
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw Error("cannot resume from {0}: {1}; to start anew, remove {0}/hoplop-* or give another folder",
                folder_.path(), why);
  }

  void check_job(const Snapshot& snapshot) const {
    if (snapshot.sources[0].checksum != checksum_of(program_.main().module->text))
      refuse("its checkpoint is of another script, or of this one before it was changed");
    std::vector<std::pair<std::string, Checksum>> differing;
    std::ranges::set_symmetric_difference(snapshot.arguments, checksums_of(program_.arguments()),
                                          std::back_inserter(differing));
    if (!differing.empty()) refuse(fmt::format("its checkpoint is of a run with another ${}", differing[0].first));
  }

  // `eval` may have loaded library files that this run has not come to yet.
  std::vector<const Module*> find_sources(const Snapshot& snapshot) {
    std::vector<const Module*> modules = {program_.main().module};
    for (const SavedSource& source : std::span(snapshot.sources).subspan(1)) {
      if (source.is_library) program_.modules().library(std::filesystem::path(source.name).stem().string());
      const auto& all = program_.modules().all();
      const auto found = std::ranges::find_if(all, [&](const Module& module) {
        return file_name_of(module) == source.name && checksum_of(module.text) == source.checksum;
      });
      if (found == all.end())
        refuse(fmt::format("the {} file {} has changed since its checkpoint, which Hoplop {} wrote",
                           source.is_library ? "library" : "sourced", source.name, snapshot.release));
      modules.push_back(&*found);
    }
    return modules;
  }

  std::vector<Machine::Call> find_calls(const Snapshot& snapshot) {
    const std::vector<const Module*> modules = find_sources(snapshot);
    std::vector<Machine::Call> calls;
    for (const SavedCall& saved : snapshot.calls) {
      const Function* function =
          calls.empty() ? &program_.main() : program_.function_in(modules[saved.source]->path, saved.function);
      const Step* step = function ? places_of(*function).find(saved) : nullptr;
      if (!step)
        refuse(
            fmt::format("the script now compiles to code that lacks the place of its checkpoint, so it needs "
                        "Hoplop {} {} -optlevel 0, as before",
                        snapshot.release, snapshot.optimized ? "without" : "with"));
      calls.push_back({function, step});
    }
    return calls;
  }

  Machine::Pause resume_from(Index number) {
    const Activity activity([] { return std::string("loading a checkpoint"); });
    Snapshot snapshot = read_snapshot(number);
    check_job(snapshot);
    const std::vector<Machine::Call> calls = find_calls(snapshot);
    if (const auto path = journal_.changed_input(number, snapshot.inputs))
      refuse(fmt::format("the input {} has changed since its checkpoint", *path));
    const lops::ProfiledTask profiled("loading a checkpoint", location_of(*calls[0].step));
    StoredMatrices stored;
    const std::vector<Value> values = load_values(snapshot.values, folder_.path(), stored);

    // All is whole, so nothing below leads to an older checkpoint.
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (i > 0) machine_.reenter(*calls[i].function, *calls[i - 1].step);
      places_of(*calls[i].function).fill(snapshot.calls[i], *calls[i].step, values, machine_.frame());
    }
    put_files_back(number, std::move(snapshot.inputs));
    number_ = number;
    stored_ = std::move(stored);
    ids_ = ids_in(snapshot);
    try {
      earlier_ids_ = ids_in(read_snapshot(number - 1));
    } catch (const Error&) {  // There is then none to fall back to.
    }
    prune();
    ScriptClock::set(snapshot.clock);
    const SavedCall& innermost = snapshot.calls.back();
    Machine::Pause pause{calls.back().step, static_cast<int>(innermost.outcome), innermost.parfor_left};
    write_note(fmt::format("hoplop: note: resuming at {} from checkpoint {} in {}",
                           source_map().describe(place_of(pause)), number, folder_.path()));
    return pause;
  }

  Program& program_;
  const Settings& settings_;
  Folder folder_;
  Journal journal_;
  Machine machine_;
  std::unordered_map<const Function*, Places> places_;

  Index number_ = 0;  // Of the newest checkpoint.
  StoredMatrices stored_;
  Ids ids_, earlier_ids_;  // Of the cells that it needs, and that the one before needs.
};

}  // namespace

void run(Program& program, const Settings& settings) { Checkpoints(program, settings).run(); }

}  // namespace hoplop::checkpoint
