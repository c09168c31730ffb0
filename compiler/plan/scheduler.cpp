// The search for each assignment's steps. The tensors that they need are made in temporaries.cpp.
#include "compiler/plan/scheduler.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "compiler/plan/assembly.hpp"
#include "compiler/plan/cost.hpp"
#include "compiler/plan/digests.hpp"
#include "compiler/plan/formats.hpp"
#include "compiler/plan/orders.hpp"
#include "compiler/plan/panels.hpp"
#include "compiler/plan/parallel.hpp"
#include "compiler/plan/prefetching.hpp"
#include "compiler/plan/scanning.hpp"
#include "compiler/plan/tiling.hpp"
#include "compiler/plan/twins.hpp"
#include "compiler/plan/unions.hpp"
#include "compiler/plan/unrolling.hpp"
#include "compiler/plan/walk.hpp"
#include "compiler/plan/warps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

constexpr double unaffordable = std::numeric_limits<double>::infinity();
/// With more optional conversions than this, all are made rather than each being tried.
constexpr std::size_t max_tried_conversions = 6;

/// Costing an order takes about the square of its loops. Past this much for a statement, long orders are not compared.
constexpr std::size_t max_effort = 100'000;
constexpr std::size_t max_loops_past_effort = 4;

/// A refusal of the user's schedule that already names its step.
class RefusedSchedule : public Error {
  using Error::Error;
};

std::vector<std::string> names_of(const Variables& variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) names.push_back(variable.name());
  return names;
}

TermPtr with_operands_replaced(const TermPtr& term, const std::map<std::string, OperandPtr>& replacements) {
  if (!term->access) {
    return map_operands(term, [&](const TermPtr& part) { return with_operands_replaced(part, replacements); });
  }
  const auto found = replacements.find(term->access->key);
  return found == replacements.end() ? term : make_read(make_access(found->second, term->access->indices));
}

/// Whether a copy meets the entries in the order in which it stores them.
bool keeps_order(const Assignment& copy) {
  const Access& source = *copy.value->access;
  return !source.is_scanned && follows_dimensions(*copy.format) && !is_padded(*copy.format) &&
         source.variables == access_in(*copy.format, copy.indices)->variables;
}

}  // namespace

const Schedule* Scheduler::wanted_for(const std::string& name) const {
  const auto found = std::ranges::find(wanted_, name, &Schedule::result);
  return found == wanted_.end() ? nullptr : &*found;
}

Scheduler::Candidate Scheduler::schedule(const Assignment& assignment, const Indices& needed) {
  const Schedule* wanted = wanted_for(assignment.name);
  if (wanted == nullptr) return search(assignment, needed);
  try {
    return obey(assignment, needed, *wanted);
  } catch (const RefusedSchedule&) {
    throw;
  } catch (const Error& error) {
    throw RefusedSchedule(fmt::format("the plan's step for {} is refused: {}", assignment.name, error.what()));
  }
}

Scheduler::Candidate Scheduler::search(const Assignment& assignment, const Indices& needed) {
  const std::optional<Candidate> repack = plain_repack(assignment);
  if (repack && !keeps_order(assignment)) return *repack;
  Candidate best = repack.value_or(Candidate{.cost = unaffordable});
  for (const Variables& loops : loop_sets(assignment, needed, profile_)) {
    std::map<std::vector<std::string>, double> costs;  // Many orders nest alike.
    explore_orders(assignment, loops, [&](const Variables& order) {
      effort_ += order.size() * order.size();
      if (effort_ > max_effort && order.size() > max_loops_past_effort && best.cost < unaffordable) return unaffordable;
      const std::optional<Arrangement> arrangement = try_arrange(assignment, order);
      if (!arrangement) return unaffordable;
      const auto [known, is_new] = costs.try_emplace(names_of(arrangement->nesting));
      if (!is_new) return known->second;
      Candidate candidate = best_conversions(assignment, *arrangement, {assignment.name, names_of(order)});
      known->second = candidate.cost;
      if (best.steps.empty() || candidate.cost < best.cost) best = std::move(candidate);
      return known->second;
    });
  }
  ensure(!best.steps.empty(), "some loop order computes a statement");
  return best;
}

Scheduler::Candidate Scheduler::obey(const Assignment& assignment, const Indices& needed, const Schedule& wanted) {
  const Variables order = parse_loops(assignment, wanted.loops);
  if (!needed.empty() && without(needed, indices_of(order)).size() == needed.size()) {
    fail("the loops must include one of {}", plan::names_of(needed, ", "));
  }
  const std::optional<Arrangement> arrangement = try_arrange(assignment, order);
  if (!arrangement) fail("a reduction has a loop here, but one around it has none");
  if (!wanted.convert) return best_conversions(assignment, *arrangement, wanted);
  std::vector<Conversion> conversions = possible_conversions(arrangement->body, arrangement->nesting, profile_);
  for (const std::string& key : *wanted.convert) {
    const auto converts_it = [&](const Conversion& conversion) { return conversion.access->key == key; };
    if (std::ranges::none_of(conversions, converts_it)) fail("these loops have no use for a conversion of '{}'", key);
  }
  std::erase_if(conversions, [&](const Conversion& conversion) {
    const bool is_listed = contains(*wanted.convert, conversion.access->key);
    if (conversion.is_required && !is_listed) {
      fail("'{}' cannot be walked as it is, and must be converted", conversion.access->key);
    }
    return !is_listed;
  });
  Candidate candidate = build(assignment, *arrangement, conversions, wanted);
  if (candidate.steps.empty()) {
    fail("an operand that is unsorted or has duplicates cannot be read this way, and must be converted");
  }
  return candidate;
}

std::optional<Arrangement> Scheduler::try_arrange(const Assignment& assignment, const Variables& order) {
  const bool is_array_result = assignment.format ? is_array(*assignment.format) : assignment.is_dense;
  const ArrangeOptions options{assignment.background(), !is_array_result || assignment.keeps_support};
  const std::string owner = assignment.owner.empty() ? assignment.name : assignment.owner;
  Arrangement arrangement =
      arrange(assignment.value, assignment.indices, order, options,
              [&](const TermPtr& reduction, bool matters) { return materialise(owner, reduction, matters); });
  if (arrangement.nesting.size() < order.size()) return std::nullopt;
  return arrangement;
}

/// Starts by converting each sparse operand that the loops do not suit, and then tries the opposite for one at a time.
Scheduler::Candidate Scheduler::best_conversions(const Assignment& assignment, const Arrangement& arrangement,
                                                 const Schedule& schedule) {
  std::vector<Conversion> possible = possible_conversions(arrangement.body, arrangement.nesting, profile_);
  if (assignment.is_conversion) possible.clear();
  std::vector<bool> chosen;
  for (const Conversion& conversion : possible) chosen.push_back(conversion.access->sparse_depth > 0);
  const auto build_chosen = [&] {
    std::vector<Conversion> conversions;
    for (std::size_t number = 0; number < possible.size(); ++number) {
      if (chosen[number]) conversions.push_back(possible[number]);
    }
    return build(assignment, arrangement, conversions, schedule);
  };
  Candidate best = build_chosen();
  for (std::size_t number = 0; number < possible.size() && possible.size() <= max_tried_conversions; ++number) {
    if (possible[number].is_required || schedule.write || schedule.tiles) continue;
    chosen[number].flip();
    Candidate candidate = build_chosen();
    if (candidate.cost < best.cost) best = std::move(candidate);
    else chosen[number].flip();
  }
  return best;
}

Scheduler::Candidate Scheduler::build(const Assignment& assignment, Arrangement arrangement,
                                      const std::vector<Conversion>& conversions, Schedule schedule) {
  std::map<std::string, OperandPtr> replacements;
  schedule.convert.emplace();
  for (const Conversion& conversion : conversions) {
    replacements[conversion.access->key] = convert(conversion);
    schedule.convert->push_back(conversion.access->key);
  }
  arrangement.body = with_operands_replaced(arrangement.body, replacements);

  if (!accumulate_duplicates(arrangement, assignment.background())) return {.cost = unaffordable};
  const Writing writing = choose_writing(assignment, arrangement, schedule.write, profile_);
  Nest nest = walk(arrangement, profile_);
  nest.result = make_access(writing.written, assignment.indices);
  nest.write = writing.write;
  nest.pattern = writing.pattern;
  if (!scans_are_sound(nest)) return {.cost = unaffordable};
  nest.background = background_of(nest, assignment);
  schedule.write = nest.write;
  schedule.tiles = choose_tiles(nest, schedule.tiles, profile_);
  nest.parallel = choose_parallel(nest, schedule.parallel, profile_);
  // A shared result is only written where a reduction finds something, which one chunk of it may not.
  if (nest.parallel && nest.parallel->reduces && nest.write == Write::shared && !nest.background)
    nest.background = nest.body->fill;
  choose_unrolling(nest, profile_);
  if (profile_.is_for_gpu) map_to_warps(nest, profile_);
  else suit_caches(nest);
  schedule.parallel = nest.parallel ? nest.parallel->variable.name() : "";

  Candidate candidate{
      .value = make_reduce(nest.reducer(), without(indices_of(arrangement.loops), assignment.indices), nest.body)};
  const double cost = nest_cost(nest, profile_);
  const std::optional<Op> accumulator = nest.accumulator;
  candidate.steps.push_back({writing.written, std::move(nest), {}, std::move(schedule), cost});
  if (writing.result != writing.written) {
    candidate.steps.push_back({writing.result,
                               {},
                               Repack{writing.written, {}, accumulator},
                               {},
                               repack_cost(*writing.written, *writing.result)});
  }
  return with_cost(std::move(candidate));
}

Scheduler::Candidate Scheduler::with_cost(Candidate candidate) const {
  for (const Step& step : candidate.steps) candidate.cost += step.cost;
  for (const OperandPtr& operand : candidate.steps[0].operands()) {
    if (const auto made = made_.find(operand.get()); made != made_.end()) {
      candidate.cost += made->second.shared_cost.value_or(0);
    }
  }
  return candidate;
}

void Scheduler::suit_caches(Nest& nest) {
  nest.panel = choose_panel(nest, profile_);
  if (!nest.panel) choose_prefetching(nest, profile_);
  else if (nest.parallel && nest.parallel->variable == nest.panel->row_loop(nest).variable)
    nest.parallel->repeats_outer_loops = true;
  choose_twins(nest, profile_);
  nest.unites = should_unite(nest, profile_);
  nest.counts_an_upper_bound = !nest.unites && can_count_by_bound(nest);
  nest.paints_rows = can_paint_rows(nest, profile_);
  choose_intersections(nest, profile_);
  for (Visit* visit : digested_visits(nest, profile_)) visit->digest = digest(*visit);
}

/// A copy of a sparse tensor into another format needs no loops of its own.
std::optional<Scheduler::Candidate> Scheduler::plain_repack(const Assignment& assignment) const {
  const AccessPtr& access = assignment.value->access;
  if (!access || access->sparse_depth == 0 || !assignment.format || is_array(*assignment.format)) return std::nullopt;
  const std::optional<Format> source_format = transposed_format(*access, assignment.indices);
  if (!source_format || shared_pattern(assignment)) return std::nullopt;
  const Operand& source = *access->operand;
  const OperandPtr result = make_temporary(assignment.name, assignment.indices, *assignment.format, source.layout.type,
                                           source.entries(), profile_);
  const double cost = repack_cost(source, *result);
  const Repack repack{access->operand, access->indices == assignment.indices ? std::nullopt : source_format};
  return with_cost({.steps = {{result, {}, repack, {}, cost}}, .value = assignment.value});
}

}  // namespace tulle::plan
