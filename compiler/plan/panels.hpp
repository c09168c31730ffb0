#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Empty unless many rows in turn would each stream more of an array than a core's caches hold.
/// The tiles and the parallel loop must have been chosen.
std::optional<Panel> choose_panel(const Nest& nest, const Profile& profile);

}  // namespace tulle::plan
