#include <dlfcn.h>
#include <histedit.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <utility>

#include "interpreter/prompt/display.hpp"
#include "interpreter/prompt/line_reader.hpp"
#include "runtime/base/error.hpp"
#include "runtime/text/characters.hpp"

namespace hoplop {
namespace {

// libedit is loaded here and not linked, so that scripts do not wait for it at their start.
struct Library {
  static void* open() {
    for (const char* name : {"libedit.so.2", "libedit.so.0"})  // Debian's name, and everyone else's.
      if (void* loaded = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return loaded;
    throw Error("line editing needs libedit, which could not be loaded: {}", dlerror());
  }

  void* find(const char* name) const {
    void* routine = dlsym(handle, name);
    if (!routine) throw Error("the installed libedit lacks {}", name);
    return routine;
  }

  void* handle = open();
#define HOPLOP_ROUTINE(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
  HOPLOP_ROUTINE(el_init);
  HOPLOP_ROUTINE(el_end);
  HOPLOP_ROUTINE(el_set);
  HOPLOP_ROUTINE(el_source);
  HOPLOP_ROUTINE(el_resize);
  HOPLOP_ROUTINE(el_gets);
  HOPLOP_ROUTINE(el_line);
  HOPLOP_ROUTINE(el_insertstr);
  HOPLOP_ROUTINE(history_init);
  HOPLOP_ROUTINE(history_end);
  HOPLOP_ROUTINE(history);
#undef HOPLOP_ROUTINE
};

// DML is UTF-8, and in any other locale libedit would drop what is not ASCII. Only this thread is changed.
class Utf8Scope {
 public:
  Utf8Scope() : outer_(uselocale(utf8())) {}
  Utf8Scope(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(outer_); }

 private:
  static locale_t utf8() {
    static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t outer_;
};

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '.'; }

// The name that ends the text, with its name space if it has one.
std::string_view last_word(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && is_in_name(text[start - 1])) --start;
  if (text.substr(0, start).ends_with("::")) start -= 2 + last_word(text.substr(0, start - 2)).size();
  return text.substr(start);
}

bool ends_inside_string(std::string_view text) {
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quote && text[i] == '\\')
      ++i;
    else if (text[i] == quote)
      quote = 0;
    else if (!quote && (text[i] == '"' || text[i] == '\''))
      quote = text[i];
  }
  return quote != 0;
}

bool more_input_waits() {
  int bytes = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

// The paths that start with `start`; those of folders end in a slash.
std::vector<std::string> paths_from(std::string_view start) {
  const std::string folder(start.substr(0, start.rfind('/') + 1));
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder + ".", ignored))
    if (const std::string name = file.path().filename(); name[0] != '.' || start.size() > folder.size())
      paths.push_back(folder + name + (file.is_directory(ignored) ? "/" : ""));
  return paths;
}

void list_choices(std::span<const std::string> choices) {
  constexpr std::size_t most = 100;
  const std::span shown = choices.first(std::min(choices.size(), most));
  std::size_t widest = 0;
  for (const std::string& choice : shown) widest = std::max(widest, choice.size() + 2);
  const std::size_t columns = std::max<std::size_t>(terminal_width() / widest, 1);
  for (std::size_t i = 0; i < shown.size(); ++i)
    fmt::print("{}{:{}}", i % columns == 0 ? "\n" : "", printable(shown[i]), widest);
  fmt::print("\n{}", omitted(std::ssize(choices) - std::ssize(shown), "name", "names"));
}

class LineEditor final : public LineReader {
 public:
  explicit LineEditor(Completer names) : names_(std::move(names)) {
    const Utf8Scope utf8;
    current = this;
    editor_ = edit_.el_init("hoplop", stdin, stdout, stderr);
    history_ = edit_.history_init();
    if (!editor_ || !history_) throw std::bad_alloc();
    if (const char* home = std::getenv("HOME")) history_file_ = fmt::format("{}/.hoplop_history", home);
    use_history(H_SETSIZE, remembered_lines);
    use_history(H_SETUNIQUE, 1);
    use_history(H_LOAD, history_file_.c_str());
    edit_.el_set(editor_, EL_HIST, edit_.history, history_);
    edit_.el_set(editor_, EL_EDITOR, "emacs");
    edit_.el_set(editor_, EL_SIGNAL, 1);
    edit_.el_set(
        editor_, EL_PROMPT, +[](EditLine*) { return current->prompt_; });
    // While a line is edited, Ctrl-C is a key like any other, so no signal can come at a bad moment.
    edit_.el_set(editor_, EL_SETTY, "-d", "-intr", nullptr);
    bind("^C", "hoplop-cancel", [](EditLine*, int) { return current->cancel(); });
    bind("^I", "hoplop-complete", [](EditLine*, int) { return current->complete(); });
    edit_.el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    edit_.el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    edit_.el_set(editor_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    edit_.el_source(editor_, nullptr);
  }
  LineEditor(const LineEditor&) = delete;
  ~LineEditor() override {
    edit_.el_end(editor_);
    edit_.history_end(history_);
  }

  Line read(const char* prompt) override {
    const Utf8Scope utf8;
    prompt_ = prompt;
    edit_.el_resize(editor_);
    int count = 0;
    const char* text = edit_.el_gets(editor_, &count);
    if (std::exchange(is_cancelled_, false)) return {Line::Is::Cancelled, {}};
    if (!text) return {Line::Is::End, {}};
    remember(text);
    return {Line::Is::Text, text};
  }

 private:
  static constexpr int remembered_lines = 1000;
  static inline LineEditor* current = nullptr;  // For libedit's callbacks.

  template <class Argument>
  void use_history(int operation, Argument argument) {
    HistEvent ignored{};
    edit_.history(history_, &ignored, operation, argument);
  }

  // The prompt works as well where the history cannot be saved.
  void remember(std::string line) {
    line.erase(line.find_last_not_of(" \t\n") + 1);
    if (line.empty()) return;
    use_history(H_ENTER, line.c_str());
    use_history(H_SAVE, history_file_.c_str());
  }

  void bind(const char* key, const char* name, unsigned char (*action)(EditLine*, int)) {
    edit_.el_set(editor_, EL_ADDFN, name, name, action);
    edit_.el_set(editor_, EL_BIND, key, name, nullptr);
  }

  unsigned char cancel() {
    is_cancelled_ = true;
    fmt::print("^C\n");
    return CC_NEWLINE;
  }

  unsigned char insert(const std::string& text) {
    return edit_.el_insertstr(editor_, text.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  }

  // Completes a name, or inside a string a path. A tab that is pasted, or follows no word, stays a tab.
  unsigned char complete() {
    const LineInfo* line = edit_.el_line(editor_);
    const std::string_view before(line->buffer, line->cursor);
    const bool is_path = ends_inside_string(before);
    const std::string_view word = is_path ? before.substr(before.find_last_of("\"'") + 1) : last_word(before);
    if (more_input_waits() || (word.empty() && !is_path)) return insert("\t");
    std::vector<std::string> choices = is_path ? paths_from(word) : names_();
    std::erase_if(choices, [&](const std::string& choice) { return !choice.starts_with(word); });
    if (choices.empty()) return CC_ERROR;
    std::ranges::sort(choices);
    choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
    const std::string& first = choices.front();
    const std::string shared(first.begin(), std::ranges::mismatch(first, choices.back()).in1);
    if (shared.size() > word.size()) return insert(shared.substr(word.size()));
    if (choices.size() == 1) return CC_NORM;
    list_choices(choices);
    return CC_REDISPLAY;
  }

  Library edit_;
  Completer names_;
  EditLine* editor_ = nullptr;
  History* history_ = nullptr;
  std::string history_file_;
  const char* prompt_ = "";
  bool is_cancelled_ = false;
};

}  // namespace

std::unique_ptr<LineReader> open_line_editor(Completer names) { return std::make_unique<LineEditor>(std::move(names)); }

}  // namespace hoplop
