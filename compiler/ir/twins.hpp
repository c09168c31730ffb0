#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Lets each loop with `schedule.twins` take neighbouring trips together where their fibers have the same coordinates.
/// They then share one loop over the fiber. The trips must be independent, but for updates that may come in any order.
Block pair_twins(Block block);

}  // namespace tulle::ir
