// Terms and supports as expressions, at one place in a loop nest.
#pragma once

#include "compiler/lower/scope.hpp"

namespace tulle::lower {

/// False only where `support` cannot hold. It is exact once every loop and reduction that it depends on has been
/// entered.
ir::Expr presence(const plan::Support& support, const Scope& scope, Arguments& arguments);

/// The term's fill where it is absent. Its accesses must be resolved, and its reductions computed.
ir::Expr value_of(const plan::Term& term, const Scope& scope, Arguments& arguments);

/// The position below `parent`, through the levels of `access` from `level` on, which are full.
ir::Expr position_below(ir::Expr parent, const plan::Access& access, int level, const Scope& scope,
                        Arguments& arguments);

/// Names the values of the accesses that `scope` has followed to their last level. The C++ compiler cannot hoist those
/// loads itself, since the result's stores might alias them.
void load_resolved_values(const plan::TermPtr& term, Scope& scope, Arguments& arguments, ir::Builder& code);

}  // namespace tulle::lower
