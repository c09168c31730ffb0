#pragma once

#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Whether the nest maps the union of some operands' entries to the result's, one by one, and gains from merging many
/// fibers at once in vectors.
bool should_unite(const Nest& nest, const Profile& profile);

}  // namespace tulle::plan
