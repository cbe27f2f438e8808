#pragma once

#include "interpreter/run/machine.hpp"

namespace hoplop {

// "fit.dml:7", without the file's folder.
std::string short_place(Location where);

// On the main thread, when the attention for Progress is wanted: notes the outermost loops and how far they are.
void note_loops(std::span<const Machine::Call> calls);
// When the main machine has ended, as the prompt then frees its functions.
void forget_loops();

// On the watcher's thread: draws the line for the loops, reads and writes that have taken long.
void update_progress_line();

}  // namespace hoplop
