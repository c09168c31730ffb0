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
  bool only_counts = false;
  ir::Builder code;
  ir::Builder prologue;  ///< For objects that last the whole task.
  int scratch_blocks = 0;
};

/// The task's range of the parallel loop.
Range chunk_range();
/// The same, if `loop` is that one.
std::optional<Range> chunk_of(const plan::Nest& nest, const plan::Loop& loop);

using InScope = std::function<void(Scope)>;

struct LoopSite {
  const plan::Loop& loop;
  const Scope& scope;
  std::optional<Range> chunk;  ///< The coordinates to keep within.
  bool is_innermost = false;
};

/// Whether the block that a loop over places is in lies within the shape.
ir::Expr is_whole_block(const plan::Loop& loop, const Scope& scope, Arguments& arguments);

/// Emits the loop, and `body` inside it, with the loop's variable bound and its visits made. It reaches at least the
/// coordinates where `term` can be present.
void emit_loop(const LoopSite& site, const plan::Term& term, Output& output, const InScope& body);

/// The positions of the loop's drivers, which bound its trips unless it can be full.
ir::Expr trip_bound(const LoopSite& site, Output& output);

/// Emits `body(word, bits)` for each word of the digest of the driver's fiber.
void for_each_word(const LoopSite& site, Output& output,
                   const std::function<void(const ir::Expr&, const ir::Expr&)>& body);

/// Adds to `tally` how many coordinates the driver has in common with all the fibers that are looked up.
void count_common_coordinates(const LoopSite& site, const ir::Expr& tally, Output& output);

}  // namespace tulle::lower
