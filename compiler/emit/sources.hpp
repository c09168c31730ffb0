#pragma once

#include <string>

#include "compiler/lower/lower.hpp"

namespace tulle::emit {

/// What the JIT compiles: the functions alone, with C linkage.
std::string jit_source(const lower::Lowered& lowered);

}  // namespace tulle::emit
