// Random programs, formats and shapes against a dense evaluator. TULLE_FIRST_SEED and TULLE_SEEDS choose the programs.
#pragma once

#include <functional>

#include <tulle/kernel.hpp>

namespace tulle::tests {

using Runner = std::function<void(const Arguments&, const Context&)>;
/// Builds a kernel for tensors like the given ones, in place of the JIT.
using AheadOfTime = std::function<Runner(const Kernel&, const Arguments&)>;
/// Takes the place of `compile`.
using Compiler = std::function<Kernel(std::string_view, const std::vector<Declaration>&, const Options&)>;

/// Adds a test failure for each program of this shard that is refused or wrong, and one if too few cells could be
/// compared. Returns the number of programs.
int try_programs(int shard, int shards, int usual_count, const AheadOfTime& ahead_of_time = {},
                 Target target = Target::cpu, const Compiler& compiler = {});

}  // namespace tulle::tests
