// A libFuzzer program for the script parser. The last byte of an input chooses the dialect. An Error is a right answer
// to bad input, if it has a place in the script that can be shown.
#include <stdexcept>

#include "interpreter/syntax/parser.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hoplop;
  if (size == 0) return 0;
  SourceMap sources;
  SourceFile& file = sources.add("fuzz.dml", {reinterpret_cast<const char*>(data), size - 1});
  try {
    parse(file, data[size - 1] % 2 == 0 ? Dialect::Script : Dialect::Prompt);
  } catch (const Error& error) {
    if (error.where() < file.at(0) || error.where() > file.at(file.text.size()) ||
        !sources.report(error, {}).starts_with("fuzz.dml:"))
      throw std::logic_error("an error has no place in the script");
  }
  return 0;
}
