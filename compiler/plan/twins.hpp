#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// The widest tile around the loop that leaves registers for its fibers' twins, if they have any.
std::optional<int> vectors_suiting_twins(const Loop& fiber, const Profile& profile);

/// Marks the loop over rows whose fibers are often alike, if walking them together spares loads or updates.
void choose_twins(Nest& nest, const Profile& profile);

}  // namespace tulle::plan
