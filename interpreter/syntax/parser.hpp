#pragma once

#include "interpreter/syntax/ast.hpp"
#include "interpreter/syntax/source_map.hpp"

namespace hoplop {

enum class Dialect : std::uint8_t {
  Script,
  Prompt,  // At the top level, any expression is a statement: an Assign without targets.
};

// Throws a located Error at the first fault. The tree's names are views of the file's text.
ast::File parse(SourceFile& file, Dialect dialect = Dialect::Script);

}  // namespace hoplop
