#include "compiler/plan/assembly.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

/// The number of the result's one level with positions; -1 if it has several.
int sole_head(const Access& result) {
  const auto has_positions = [](const Level& level) { return traits(level.kind).has_positions; };
  const auto levels = result.operand->format().levels();
  return std::ranges::count_if(levels, has_positions) == 1
             ? static_cast<int>(std::ranges::find_if(levels, has_positions) - levels.begin())
             : -1;
}

bool has_global_condition(const Support& support) {
  const bool is_join = support.kind == Support::Kind::all || support.kind == Support::Kind::any;
  return (!is_join && support.indices.empty()) ||
         std::ranges::any_of(support.parts, [](const SupportPtr& part) { return has_global_condition(*part); });
}

/// Whether only sparse levels make the support hold, never a coordinate that none of them has.
bool follows_patterns(const Support& support, const Indices& indices) {
  if (support.kind == Support::Kind::stored) {
    return !support.access->is_scanned && without(indices, support.indices).empty() &&
           support.access->sparse_depth == support.access->level_count();
  }
  const auto follows = [&](const SupportPtr& part) { return follows_patterns(*part, indices); };
  return (support.kind == Support::Kind::any || support.kind == Support::Kind::all) && !support.parts.empty() &&
         std::ranges::all_of(support.parts, follows);
}

}  // namespace

AccessPtr enclosing_mask(const Nest& nest) {
  for (const AccessPtr& access : required_accesses(*nest.body->support)) {
    const int last = access->level_count() - 1;
    if (access->variables == nest.result->variables && !access->is_scanned && access->kind(last).has_positions) {
      return access;
    }
  }
  return nullptr;
}

bool can_count_by_bound(const Nest& nest) {
  const Access& result = *nest.result;
  if (nest.write == Write::workspace) return sole_head(result) >= 0 && enclosing_mask(nest) != nullptr;
  if (nest.write != Write::assembled || result.sparse_depth < result.level_count() || sole_head(result) < 0) {
    return false;
  }
  // Each operand has all of the result's indices, so each of its entries is met once, and the bound is at most their
  // sum.
  return !nest.loops.back().may_be_full && follows_patterns(*nest.body->support, result.indices);
}

bool delimits_every_fiber(const Nest& nest) {
  const int head = sole_head(*nest.result);
  if (nest.unites) return true;
  if (nest.write == Write::collected || head == 0) return head == 0;
  // The first loop's own guard sits inside the fiber that it opens, so only one before that loop could skip any.
  return head == 1 && !nest.loops[0].is_driven() && !nest.body->is_constant() &&
         !has_global_condition(*nest.body->support);
}

}  // namespace tulle::plan
