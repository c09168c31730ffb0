// How a nest runs on a GPU.
#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Whether threads can combine the nest's values in memory.
bool has_atomics(const Nest& nest);

/// Gives a task as many lanes as its tiles or its innermost fibers can use. Tasks that share cells accumulate in them.
/// The tiles, the parallel loop and the unrolling must have been chosen.
void map_to_warps(Nest& nest, const Profile& profile);

}  // namespace tulle::plan
