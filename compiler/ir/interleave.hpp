#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Gives each loop that asks for it several running totals, if it updates exactly one real variable from outside,
/// or adds to the totals of twins.
Block interleave(Block block);

}  // namespace tulle::ir
