#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Takes out of counted loops what only records that they ran, and makes one loop of a nest whose inner ranges follow
/// each other. Dead code must be gone, and may remain afterwards.
Block flatten(Block block);

/// The array `p`, if `begin` and `end` are `p[counter]` and `p[counter + 1]`; otherwise null.
Expr adjacent_fibers(const Expr& begin, const Expr& end, const Expr& counter);

}  // namespace tulle::ir
