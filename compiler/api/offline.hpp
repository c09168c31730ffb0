#pragma once

#include "compiler/api/recipe.hpp"
#include "compiler/emit/offline.hpp"

namespace tulle::api {

/// Code for tensors of any size. The `typical` ones give what the recipe does not declare, and sizes to plan for.
emit::OfflineProgram compile_offline(const Recipe& recipe, const Arguments& typical = {});

/// The same for a kernel that stands in for the JIT's, and so, unless its outputs are stated, keeps whichever results
/// a call passes.
emit::OfflineProgram compile_offline_for_any_outputs(Recipe recipe);

}  // namespace tulle::api
