#pragma once

#include "interpreter/syntax/ast.hpp"
#include "interpreter/syntax/source_map.hpp"

namespace hoplop {

// Throws a located Error at the first fault. The tree's names are views of the file's text.
ast::File parse(SourceFile& file);

}  // namespace hoplop
