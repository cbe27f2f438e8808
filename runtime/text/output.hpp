#pragma once

#include <string>
#include <string_view>

namespace hoplop {

// Writes to stdout, in one piece even if other threads write too. The text may wait in a buffer, but never for
// longer than a blink. Throws an Error once stdout cannot be written.
void write_output(std::string_view text);
void flush_output();

// Writes a line to stderr, after whatever waits for stdout. It may quote anything, so control characters are masked.
void write_note(std::string_view line);

// Whether stderr is a terminal on which only this process's own lines appear.
bool can_show_status_line();
// Shows a line below all else on that terminal, until other text is written. An empty one takes it away.
void show_status_line(std::string_view line);
// Writes what waits and gives the status line up, for one who writes to a device past these functions.
void yield_terminal();

// While it lives, it takes what any thread writes with `write_output`. There may be only one at a time.
class OutputCapture {
 public:
  OutputCapture();
  OutputCapture(const OutputCapture&) = delete;
  ~OutputCapture();

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

}  // namespace hoplop
