#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

#include "compiler/lower/lower.hpp"

namespace tulle::emit {

/// What the JIT compiles: the functions alone, with C linkage.
std::string jit_source(const std::vector<ir::Function>& functions);

/// A header and a source that define the function `name`, and need only the runtime. `program` is the notation.
std::vector<SourceFile> offline_sources(const lower::Lowered& lowered, std::string_view name, std::string_view program);

}  // namespace tulle::emit
