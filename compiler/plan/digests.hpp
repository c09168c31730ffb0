// Which loops take coordinates 64 at a time, from digests of the fibers.
#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// The sparse visits of loops that mark a workspace, or count the coordinates which fibers have in common.
std::vector<Visit*> digested_visits(Nest& nest, const Profile& profile);

/// That of the digest of an operand's level.
Layout digest_layout(const Operand& source);

}  // namespace tulle::plan
