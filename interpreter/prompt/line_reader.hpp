#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hoplop {

// Where the prompt gets its lines.
class LineReader {
 public:
  struct Line {
    enum class Is : std::uint8_t { Text, Cancelled, End };

    Is is;
    std::string text;  // With its line break.
  };

  virtual ~LineReader() = default;
  virtual Line read(const char* prompt) = 0;
};

// The names that a word may grow into. They need not start with it.
using Completer = std::function<std::vector<std::string>()>;

// Reads a terminal with editing, history and completion. Throws if libedit cannot be loaded.
std::unique_ptr<LineReader> open_line_editor(Completer names);

}  // namespace hoplop
