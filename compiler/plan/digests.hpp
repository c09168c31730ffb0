// Which loops take their driver's coordinates 64 at a time, from a digest of its fibers.
#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Those that mark a workspace, and those that count the coordinates which fibers have in common.
std::vector<Loop*> digested_loops(Nest& nest, const Profile& profile);

/// That of the digest of an operand's level.
Layout digest_layout(const Operand& source);

}  // namespace tulle::plan
