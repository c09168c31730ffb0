// Which loops ask the cache for the rows that their later coordinates will select.
#pragma once

#include <span>

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// For `Profile::scattered_levels`, from samples. Empty unless some tensor is an array with too many rows for the
/// cache. `tensors` has null for those that are not at hand.
std::vector<std::vector<int>> find_scattered_levels(std::span<const Storage* const> tensors);

/// Sets `Loop::prefetched`. The tiles must have been chosen.
void choose_prefetching(Nest& nest, const Profile& profile);

}  // namespace tulle::plan
