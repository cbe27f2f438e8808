#pragma once

#include <string>

namespace hoplop {

// The lines of one entry of the prompt, while they come in.
class Entry {
 public:
  void add(const std::string& line) { text_ += line; }
  const std::string& text() const { return text_; }

  // To be asked after each line.
  bool needs_more_lines();

 private:
  void scan_new_text();

  std::string text_;
  std::size_t asked_ = 0;    // The length of the text when it was last asked.
  std::size_t scanned_ = 0;  // Less than that while a string or a comment is open.
  int open_braces_ = 0;
  int open_brackets_ = 0;
  bool ends_in_operator_ = false;
};

}  // namespace hoplop
