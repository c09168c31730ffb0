#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// The parameter of a function for a GPU.
Expr warp();

/// The method of a warp, or of its lanes, that makes an assignment to memory, with the assignment's arguments.
Expr write_through(const Expr& object, const Expr& place, const Expr& value, std::optional<Op> op, const WarpUse& use);

/// Makes vectorised code right when all the lanes of a warp run it: spreads over them the loops that ask for it and can
/// be, lets one lane make each other store, and makes atomic the updates that threads may share.
Block share_among_lanes(Block block, const WarpUse& use);

}  // namespace tulle::ir
