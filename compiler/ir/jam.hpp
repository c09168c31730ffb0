#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Where a loop asks for it, moves a group of its trips inside their first inner loop, which they then run together.
/// What that loop accumulates gets an element for each trip. This reads by columns what is stored by columns.
Block jam(Block block);

}  // namespace tulle::ir
