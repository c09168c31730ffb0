#pragma once

#include "compiler/plan/arrange.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Builds the loops of an arrangement: which levels drive each, how the others are reached, and where each reduction
/// is computed. Any order will do for operands that are walkable.
Nest walk(const Arrangement& arrangement, const Profile& profile);

}  // namespace tulle::plan
