#pragma once

#include "compiler/plan/arrange.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Builds the loops of an arrangement: which levels drive each, how the others are reached, and where each reduction
/// is computed. Every operand must be walkable; any order will then do.
Nest walk(const Arrangement& arrangement, const Profile& profile);

}  // namespace tulle::plan
