#pragma once

#include <string>
#include <vector>

#include "compiler/ir/stmt.hpp"

namespace tulle::emit {

/// What the JIT compiles: the functions alone, with C linkage.
std::string jit_source(const std::vector<ir::Function>& functions);

}  // namespace tulle::emit
