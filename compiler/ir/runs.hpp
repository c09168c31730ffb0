// Hands a loop to a template that takes its trips in groups.
#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Passes the loop's body to `header`, as a function of the counter and `result`. If its coordinates come in runs, the
/// template supplies those too, so that it can tell the C++ compiler which are consecutive.
Block in_groups(Stmt loop, const Expr& header, const Expr& result);

}  // namespace tulle::ir
