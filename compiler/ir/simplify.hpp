#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Drops whatever no store or call depends on. Lowering can therefore compute every flag and value that it might need.
Block without_dead_code(Block block);

}  // namespace tulle::ir
