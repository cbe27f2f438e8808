#pragma once

#include "interpreter/checkpoint/live_slots.hpp"
#include "interpreter/run/machine.hpp"
#include "runtime/checkpoint/snapshot.hpp"

namespace hoplop::checkpoint {

// Translates between the steps and slots of one compiled function, and places and names in its script.
class Places {
 public:
  explicit Places(const Function& function);

  // Fills in where a call stands and its variables, whose values get their numbers from `save`. Only the innermost
  // call has a pause.
  void describe(const Machine::Call& call, const Machine::Pause* pause, FunctionRef<Index(const Value&)> save,
                SavedCall& saved) const;

  // The step at which a saved call goes on. Null if this function has no such place, or needs a variable there that
  // was not saved, as may happen after it was compiled in another way.
  const Step* find(const SavedCall& saved) const;
  // Sets the variables that are needed from there on.
  void fill(const SavedCall& saved, const Step& step, std::span<const Value> values, Value* frame) const;

 private:
  void name_slots();
  void find_constants();
  std::vector<Slot> live_along(const Step& step, Index edge) const;
  std::vector<Slot> needed_at(const Step& step, const SavedCall& saved) const;
  const Step* find_in_text(const SavedCall& saved) const;

  const Function& function_;
  Checksum code_;
  std::vector<std::string> names_;  // By slot.
  LiveSlots live_;
  std::vector<std::pair<Slot, Value>> constants_;
};

}  // namespace hoplop::checkpoint
