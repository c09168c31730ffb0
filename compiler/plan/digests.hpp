// Which loops take many coordinates at a time: in vectors, or from digests of the fibers.
#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Marks the loops that count the coordinates which two fibers have in common, if those are too short for digests to
/// beat comparing them in registers.
void choose_intersections(Nest& nest, const Profile& profile);

/// The sparse visits of the other loops that mark a workspace, or count the coordinates which fibers have in common.
std::vector<Visit*> digested_visits(Nest& nest, const Profile& profile);

/// That of the digest of an operand's level.
Layout digest_layout(const Operand& source);

}  // namespace tulle::plan
