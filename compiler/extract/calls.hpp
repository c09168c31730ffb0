#pragma once

#include "compiler/extract/extract.hpp"

namespace clang {
class ASTContext;
}

namespace tulle::extract {

/// Adds the kernel of each call to `compile` in a translation unit. Whatever else would need the compiler at run time
/// becomes an error among the unit's diagnostics.
void compile_calls(clang::ASTContext& unit, Extraction& extraction);

}  // namespace tulle::extract
