// One loop: a count, a walk along one level, or a merge of several.
#pragma once

#include <functional>
#include <optional>

#include "compiler/lower/scope.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::lower {

/// What all the parts of one generated function write into.
struct Output {
  Arguments& arguments;
  ir::Builder code;
  ir::Builder prologue;  ///< For objects that last the whole task.
  int scratch_blocks = 0;
};

using InScope = std::function<void(Scope)>;

/// Emits `loop`, and `body` once inside it, with the loop's variable bound and its visits made. It reaches at least the
/// coordinates where `term` can be present, within `chunk` if there is one.
void emit_loop(const plan::Loop& loop, const plan::Term& term, const std::optional<Range>& chunk, const Scope& scope,
               Output& output, const InScope& body);

}  // namespace tulle::lower
