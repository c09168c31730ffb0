#pragma once

#include <optional>
#include <string>

#include "compiler/plan/plan.hpp"
#include "compiler/plan/profile.hpp"

namespace tulle::plan {

/// The loop whose range is cut into chunks: the outermost long one that the way of writing allows, or the one wanted.
/// Throws if that cannot be cut.
std::optional<Parallel> choose_parallel(const Nest& nest, const std::optional<std::string>& wanted,
                                        const Profile& profile);

/// Whether the body is itself a reduction, of which each chunk can do a part.
bool can_compute_in_parts(const Nest& nest);

}  // namespace tulle::plan
