// Estimated work, in units of about one multiply-add.
#pragma once

#include "compiler/plan/plan.hpp"
#include "compiler/plan/profile.hpp"

namespace tulle::plan {

/// What any step adds, however little it does.
inline constexpr double cost_of_a_step = 2000;

double nest_cost(const Nest& nest, const Profile& profile);
double repack_cost(const Operand& source, const Operand& result);

}  // namespace tulle::plan
