// Which loops ask the cache for their later blocks, or for the rows that their later coordinates will select.
#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Sets `Loop::prefetched`. The tiles must have been chosen.
void choose_prefetching(Nest& nest, const Profile& profile);

}  // namespace tulle::plan
