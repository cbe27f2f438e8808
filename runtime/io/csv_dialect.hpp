#pragma once

#include <string>

#include "runtime/io/lines.hpp"
#include "runtime/io/options.hpp"

namespace hoplop::io {

struct Source;

struct CsvDialect {
  std::string sep;
  bool header = false;
  bool decimal_comma = false;
  bool allows_empty_fields = true;
};

// Takes what the options say, and settles the rest from the first lines where they leave no doubt.
CsvDialect find_dialect(const Source& source, const LoadedText& head);

}  // namespace hoplop::io
