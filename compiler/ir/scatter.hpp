#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Where a loop's trips update distinct cells and do nothing else, a few load theirs before any of them stores.
Block batch_scatters(Block block);

}  // namespace tulle::ir
