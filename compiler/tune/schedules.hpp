#pragma once

#include <vector>

#include <tulle/context.hpp>

#include "compiler/notation/program.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/tune/proposal.hpp"

namespace tulle::tuning {

/// Proposals that each differ from `current`, which gave `plan`, in one choice. The planner will refuse some.
std::vector<Proposal> other_schedules(const notation::Program& program, const Proposal& current, const plan::Plan& plan,
                                      const Context& context);

}  // namespace tulle::tuning
