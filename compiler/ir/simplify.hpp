#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Drops whatever no store or call depends on. Lowering can therefore compute every flag and value that it might need.
Block without_dead_code(Block block);

/// Drops those of the first `declarations` statements that nothing after them in the block needs.
Block without_unused(Block block, std::size_t declarations);

/// The statements, after fresh copies of the declarations in `names` that they need.
Block with_own_names(const Block& names, const Block& statements);

}  // namespace tulle::ir
