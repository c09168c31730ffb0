// Shortcuts for nests that append to a sparse result.
#pragma once

#include "compiler/plan/plan.hpp"
#include "compiler/plan/profile.hpp"

namespace tulle::plan {

/// Whether the drivers' fiber lengths bound the result closely enough to stand in for counting it.
bool can_count_by_bound(const Nest& nest);

/// The visit whose whole fibers a workspace can mark from a digest, if that is worth making; otherwise null.
const Visit* digestible_visit(const Nest& nest, const Profile& profile);

/// Whether the loops reach every fiber of the result, so that the runtime has no positions to fill in.
bool delimits_every_fiber(const Nest& nest);

}  // namespace tulle::plan
