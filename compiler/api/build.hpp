#pragma once

#include "compiler/api/recipe.hpp"
#include "runtime/kernel/state.hpp"

namespace tulle::api {

/// Plans, lowers and loads the code for a call. The operands are left for the caller to fill in.
Code build(const Recipe& recipe, const CallKey& key);

}  // namespace tulle::api
