// The search for a loop order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/plan/writing.hpp"

namespace tulle::plan {

/// The ways to choose an assignment's loops: which reductions to keep in the nest, and which indices to split in
/// blocks. The nest keeps at least one of `needed`, unless that is empty.
std::vector<Variables> loop_sets(const Assignment& assignment, const Indices& needed, const Profile& profile);

/// Offers orders of `loops` to `cost_of`: all of them if they are few, and otherwise a descent from the operands' own.
void explore_orders(const Assignment& assignment, const Variables& loops,
                    const std::function<double(const Variables&)>& cost_of);

/// The loops that a schedule names. Throws unless they are an order of the assignment's indices.
Variables parse_loops(const Assignment& assignment, const std::vector<std::string>& names);

}  // namespace tulle::plan
