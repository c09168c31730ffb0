#pragma once

#include <string>

#include "compiler/lower/lower.hpp"

namespace tulle::emit {

/// Statements, for the namespace `tulle`, that fill in a variable `executable` and link it to its functions.
std::string print_executable(const lower::Lowered& lowered);

}  // namespace tulle::emit
