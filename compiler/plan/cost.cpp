#include "compiler/plan/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tulle::plan {
namespace {

namespace price {
constexpr double dense_loop = 1;
constexpr double sparse_loop = 5;  // Its exit is hard to predict.
constexpr double trip = 0.5;
constexpr double merged_driver = 3;
constexpr double follow = 2;
constexpr double seek_step = 3;  // For each doubling of the distance between two coordinates that are sought.
constexpr double look_up = 1.5;
constexpr double search = 20;
constexpr double search_step = 10;  // Each waits for a load.
constexpr double adjacent_value = 0.5;
constexpr double gathered_value = 1;
constexpr double strided_value = 3;
constexpr double picked_group = 0.25;  // Of an N:M group that is walked.
constexpr double lane_reduction = 3;
constexpr double painted_cell = 0.25;
constexpr double appended_entry = 4;
constexpr double workspace_update = 1.5;
constexpr double drained_entry = 5;
constexpr double repacked_entry = 20;
constexpr double update_factor = 3;  // A load and a store, where a store alone would do.
constexpr double counting_factor = 1.6;
/// Estimates take fibers to be equally long, but the long ones tend to be those that are reached most often.
constexpr double skew_factor = 1000;
constexpr double sweep_factor = 1.4;
constexpr double panel_factor = 0.6;
constexpr double swept_byte = 0.2;  // From beyond the cache of one core.
constexpr double serial_factor = 2;
}  // namespace price

constexpr double cached_bytes = 1 << 20;

/// How often a place in the loops is reached, and how likely each access is to be present there.
struct Flow {
  double runs = 1;
  double vectors = 1;  ///< In the enclosing tile.
  double lanes = 1;
  const Variable* tiled = nullptr;
  bool is_repeated_by_tiles = false;
  int depth_in_tile = 0;
  std::map<std::string, double> presence;

  Variables unrolled;

  /// The copies of an unrolled body that read the same value, and so load it once.
  double copies_sharing(const Access& access) const {
    double copies = 1;
    for (const Variable& variable : unrolled) {
      copies *= contains(access.indices, variable.index) ? 1 : static_cast<double>(variable.block);
    }
    return copies;
  }

  double& presence_of(const Access& access) { return presence.try_emplace(access.key, 1).first->second; }

  double chance(const Support& support) {
    if (support.kind == Support::Kind::stored) return presence_of(*support.access);
    double total = support.kind == Support::Kind::any ? 0 : 1;
    for (const SupportPtr& part : support.parts) {
      total = support.kind == Support::Kind::any ? total + chance(*part) : total * chance(*part);
    }
    return std::min(total, 1.0);
  }
};

class Estimator {
 public:
  explicit Estimator(const Profile& profile) : profile_(profile) {}

  void add(const std::vector<Reduction>& reductions, const Flow& flow) {
    for (const Reduction& reduction : reductions) {
      if (reduction.term->body()->is_constant()) continue;  // Its loops never run.
      const Flow inner = add(reduction.loops, *reduction.term->body(), flow);
      if (inner.tiled != flow.tiled) total += inner.runs * price::lane_reduction;
    }
  }

  /// Gives the flow at the innermost body.
  Flow add(const std::vector<Loop>& loops, const Term& body, Flow flow) {
    for (const Loop& loop : loops) {
      const bool is_unrolled = loop.unroll > 1 && loop.variable.part == Variable::Part::mod;
      const bool is_one_tile = loop.tile && profile_.size(loop.variable) <= loop.tile->elements();
      const bool is_free = is_unrolled || is_one_tile;
      if (!is_free) total += flow.runs * (loop.is_driven() ? price::sparse_loop : price::dense_loop);
      if (loop.is_unrolled_block()) flow.unrolled.push_back(loop.variable);
      if (!is_unrolled) flow.unrolled.clear();
      if (!is_unrolled && flow.is_repeated_by_tiles && ++flow.depth_in_tile == 2) is_swept_again = true;
      const double coordinates = flow.runs * iterations(loop, flow);
      visit(loop, true, flow);
      const double trips = loop.is_driven() ? std::max(coordinates * flow.chance(*body.support), 1.0) : coordinates;
      total += trips * (trip_price(loop) - (is_free ? price::trip : 0));
      visit(loop, false, flow);
      // However unlikely a place is, it may be reached once: a huge dense loop must never look cheap.
      flow.runs = std::max(coordinates * assume(*body.support, flow), 1.0);
      for (const Visit& each : loop.visits) {
        const Variable& level = each.access->variables[each.level];
        const bool is_last = each.level + 1 == each.access->level_count();
        if (is_last) total += flow.runs / flow.copies_sharing(*each.access) * value_price(*each.access, loop, flow);
        // The loop strides through a level above this one.
        if (!is_last && !loop.is_driven() && level.index != loop.variable.index) {
          total += flow.runs * price::strided_value;
        }
      }
      add(loop.reductions, flow);
    }
    total += flow.runs * flow.vectors * price::adjacent_value;
    return flow;
  }

  static double value_price(const Access& access, const Loop& loop, const Flow& flow) {
    const Variable& last = access.variables.back();
    if (flow.tiled != nullptr && *flow.tiled == last) return flow.vectors * price::adjacent_value;
    if (flow.tiled != nullptr && flow.tiled->is_whole() && contains(access.indices, flow.tiled->index)) {
      return flow.lanes * price::gathered_value;
    }
    if (last.index == loop.variable.index && access.operand->layout.unit_last_stride) return price::adjacent_value;
    return loop.is_driven() ? price::gathered_value : price::strided_value;
  }

  double total = 0;
  bool is_swept_again = false;  ///< Each tile has whole rows of the operands pass through the cache again.

 private:
  double iterations(const Loop& loop, Flow& flow) const {
    const double size = profile_.size(loop.variable);
    if (!loop.tile) return size;
    if (loop.tile->n > 0) return size * price::picked_group;
    const double tiles = loop.tile->width > 0 ? std::ceil(size / loop.tile->width) : 1;
    flow.tiled = &loop.variable;
    flow.is_repeated_by_tiles = tiles > 1;
    flow.vectors = std::ceil(size * static_cast<double>(size_of(loop.tile->type)) / profile_.vector_bytes / tiles);
    flow.lanes = size / tiles;
    return tiles;
  }

  void visit(const Loop& loop, bool drivers, Flow& flow) const {
    for (const Visit& each : loop.visits) {
      if ((each.how == Visit::How::drives) == drivers && !each.mirrored) {
        flow.presence_of(*each.access) *= profile_.density(*each.access, each.level);
      }
    }
  }

  /// Conditions the flow on `support`, and gives its chance.
  static double assume(const Support& support, Flow& flow) {
    const double chance = flow.chance(support);
    for (auto& [key, presence] : flow.presence) presence = chance > presence ? presence / chance : 1;
    for (const AccessPtr& access : required_accesses(support)) flow.presence_of(*access) = 1;
    return chance;
  }

  double trip_price(const Loop& loop) const {
    const bool merges = std::ranges::count(loop.visits, Visit::How::drives, &Visit::how) > 1;
    double sum = price::trip;
    for (const Visit& each : loop.visits) {
      const Access& access = *each.access;
      if (access.kind(each.level).full) continue;
      const double fiber = profile_.density(access, each.level) * profile_.size(access.variables[each.level]);
      switch (each.how) {
        case Visit::How::drives: sum += merges ? price::merged_driver : price::trip; break;
        case Visit::How::mirrors: break;
        case Visit::How::follows:
          sum += price::follow + price::seek_step * std::log2(1 + fiber / (1 + trips_of(loop, profile_)));
          break;
        case Visit::How::looks_up: sum += price::look_up; break;
        case Visit::How::locates: sum += price::search + price::search_step * std::log2(1 + fiber); break;
      }
    }
    return sum;
  }

  const Profile& profile_;
};

/// Whether the cells being accumulated stay the same throughout the innermost loop that is not unrolled.
bool stays_in_registers(const Nest& nest) {
  const auto is_rolled = [](const Loop& loop) { return !loop.is_unrolled_block(); };
  const auto rolled = std::ranges::find_if(nest.loops.rbegin(), nest.loops.rend(), is_rolled);
  return rolled != nest.loops.rend() && nest.write == Write::located &&
         !contains(nest.result->indices, rolled->variable.index);
}

/// Whether some sparse reduction runs again for each trip of a loop that it does not depend on.
bool recomputes(const std::vector<Loop>& loops, Indices around) {
  for (const Loop& loop : loops) {
    if (!loop.tile) around.push_back(loop.variable.index);
    for (const Reduction& inner : loop.reductions) {
      const bool is_repeated =
          !without(around, inner.term->free).empty() && std::ranges::any_of(inner.loops, &Loop::is_driven);
      if (is_repeated || recomputes(inner.loops, around)) return true;
    }
  }
  return false;
}

void list_users(const TermPtr& term, const Index& index, Indices& used) {
  if (!term->applies(Op::multiply) && contains(term->free, index)) extend(used, term->free);
  if (!term->applies(Op::multiply)) return;
  for (const TermPtr& factor : term->operands) list_users(factor, index, used);
}

/// Whether a sum could be factored out of the nest, whose loops then multiply where they could add.
bool repeats_sparse_work(const Nest& nest) {
  Indices sparse;
  for (const Loop& loop : nest.loops) {
    extend(sparse,
           contains(nest.body->support->indices, loop.variable.index) ? Indices{loop.variable.index} : Indices{});
  }
  const auto could_be_factored = [&](const Index& summed) {
    Indices used;
    list_users(nest.body, summed, used);
    return !without(sparse, used).empty();
  };
  const auto recomputes_inside = [](const Reduction& reduction) { return recomputes(reduction.loops, {}); };
  return std::ranges::any_of(without(sparse, nest.result->indices), could_be_factored) || recomputes(nest.loops, {}) ||
         std::ranges::any_of(nest.prologue, recomputes_inside);
}

/// The bytes of a large operand that are read again because the outer loops are not among its own.
double bytes_swept_again(const Access& access, const std::vector<AccessPtr>& all, const Nest& nest,
                         const Profile& profile) {
  const double bytes = access.operand->entries() * static_cast<double>(size_of(access.operand->layout.type));
  if (nest.panel && access.sparse_depth == 0) return 0;
  double swept_bytes = bytes;
  double sweeps = 1;
  for (const Loop& loop : nest.loops) {
    const auto is_sparse_along_it = [&](const AccessPtr& other) {
      return contains(other->pattern_indices, loop.variable.index);
    };
    const bool is_own = contains(access.indices, loop.variable.index);
    if (is_own != loop.tile.has_value() || std::ranges::any_of(all, is_sparse_along_it)) break;
    if (is_own) swept_bytes /= steps_of(loop, profile);
    else sweeps *= profile.size(loop.variable);
  }
  return swept_bytes < cached_bytes ? 0 : (sweeps - 1) * bytes;
}

double positions_of(const Operand& operand) { return operand.counts.empty() ? 1 : std::ranges::max(operand.counts); }

}  // namespace

double nest_cost(const Nest& nest, const Profile& profile) {
  Estimator estimator(profile);
  estimator.add(nest.prologue, {});
  const Flow flow = estimator.add(nest.loops, *nest.body, {});
  const double cells = positions_of(*nest.result->operand);
  const double traffic = estimator.is_swept_again ? price::sweep_factor : 1;
  double cost = estimator.total * (nest.panel ? price::panel_factor : traffic) +
                cells * price::painted_cell * (nest.background && !nest.paints_rows ? 2 : 1);
  if (!nest.loops.empty() && nest.result->level_count() > 0 && !stays_in_registers(nest)) {
    cost += flow.runs / flow.copies_sharing(*nest.result) *
            Estimator::value_price(*nest.result, nest.loops.back(), flow) *
            (nest.accumulator ? price::update_factor : 1);
  }
  if (flow.tiled != nullptr && !contains(nest.result->indices, flow.tiled->index) && !stays_in_registers(nest)) {
    cost += flow.runs * (2 * price::lane_reduction + price::strided_value);
  }
  const bool marks_words = nest.write == Write::workspace && nest.loops.back().is_digested();
  if (nest.write == Write::workspace) {
    const double updates = marks_words ? 0 : flow.runs * price::workspace_update;
    cost += (updates + cells * price::drained_entry) / static_cast<double>(block_cells(*nest.result));
  }
  if (nest.write == Write::collected) cost += flow.runs * (price::appended_entry + price::repacked_entry);
  if (nest.write == Write::assembled) {
    cost += nest.result->operand->counts[nest.result->sparse_depth - 1] * price::appended_entry;
  }
  if (nest.write != Write::located && nest.write != Write::shared && !nest.counts_an_upper_bound && !nest.unites &&
      !marks_words) {
    cost *= price::counting_factor;
  }
  const std::vector<AccessPtr> accesses = accesses_of(nest.body);
  for (const AccessPtr& access : accesses)
    cost += bytes_swept_again(*access, accesses, nest, profile) * price::swept_byte;
  if (repeats_sparse_work(nest)) cost += estimator.total * price::skew_factor;
  if (nest.parallel && nest.parallel->reduces) cost += cells * 2 * price::painted_cell;
  return cost_of_a_step + cost * (nest.parallel ? 1 : price::serial_factor);
}

double repack_cost(const Operand& source, const Operand& result) {
  return cost_of_a_step + source.entries() * price::repacked_entry + positions_of(result) * price::painted_cell;
}

}  // namespace tulle::plan
