#include "compiler/lower/lower.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "compiler/ir/flatten.hpp"
#include "compiler/ir/hoist.hpp"
#include "compiler/ir/interleave.hpp"
#include "compiler/ir/jam.hpp"
#include "compiler/ir/lane_sums.hpp"
#include "compiler/ir/names.hpp"
#include "compiler/ir/scatter.hpp"
#include "compiler/ir/simplify.hpp"
#include "compiler/ir/twins.hpp"
#include "compiler/ir/vectorise.hpp"
#include "compiler/ir/warps.hpp"
#include "compiler/lower/nest.hpp"
#include "compiler/plan/assembly.hpp"
#include "compiler/plan/cost.hpp"
#include "compiler/plan/explain.hpp"

namespace tulle::lower {
namespace {

using ir::Op;
using plan::Write;
using Step = Executable::Step;

bool divides_integers(const plan::TermPtr& body) {
  bool divides = false;
  plan::for_each_term(
      body, [&](const plan::TermPtr& term) { divides |= term->applies(Op::divide) && is_integer(term->type); });
  return divides;
}

/// Whether the result replaces `operand`, and could do so cell by cell. The code for any other operand assumes that
/// the result does not overlap it.
bool is_overwritable(const plan::Operand& operand, const plan::Nest& nest) {
  const Layout& result = nest.result->operand->layout;
  if (operand.name != nest.result->operand->name + ".old" || nest.background || nest.panel ||
      (nest.parallel && nest.parallel->reduces) || operand.layout.strided_values ||
      operand.layout.type != result.type || (nest.warps && (nest.warps->cuts_fibers || divides_integers(nest.body)))) {
    return false;
  }
  return std::ranges::all_of(plan::accesses_of(nest.body), [&](const plan::AccessPtr& access) {
    const bool lies_alike = access->variables == nest.result->variables &&
                            (nest.pattern ? access->key == nest.pattern->key : access->sparse_depth == 0);
    return access->operand.get() != &operand || lies_alike;
  });
}

ir::Block optimised(ir::Block body, const std::optional<ir::WarpUse>& warp) {
  if (!warp) body = ir::hoist_preparations(std::move(body));
  body = ir::without_dead_code(ir::flatten(ir::without_dead_code(std::move(body))));
  if (warp) return ir::share_among_lanes(ir::vectorise(std::move(body), warp), *warp);
  body = ir::defer_lane_sums(ir::vectorise(ir::pair_twins(ir::jam(std::move(body)))));
  return ir::batch_scatters(ir::interleave(std::move(body)));
}

class PlanLowerer {
 public:
  Lowered run(const plan::Plan& plan) && {
    Executable& executable = lowered_.executable;
    lowered_.is_for_gpu = plan.is_for_gpu;
    for (const plan::Port& port : plan.inputs) {
      executable.inputs.push_back({port.tensor, add_slot(*port.operand), port.format});
    }
    for (const plan::Step& step : plan.steps) {
      const int result = add_slot(*step.result);
      executable.steps.push_back(step.nest ? lower_step(step) : lower_runtime_step(step));
      executable.steps.back().result = result;
    }
    for (const plan::Port& port : plan.outputs) {
      executable.outputs.push_back({port.tensor, slot_of(port.operand), port.format});
    }
    return std::move(lowered_);
  }

 private:
  int slot_of(const plan::OperandPtr& operand) const { return slots_.at(operand.get()); }

  int add_slot(const plan::Operand& operand) {
    std::vector<Executable::Slot>& slots = lowered_.executable.slots;
    slots.push_back({operand.name, operand.stored.value_or(operand.layout), operand.extents});
    return slots_[&operand] = static_cast<int>(slots.size()) - 1;
  }

  Step lower_runtime_step(const plan::Step& step) const {
    if (const auto& digest = step.digest) {
      return {.kind = Step::Kind::digested, .source = slot_of(digest->source), .source_level = digest->level};
    }
    const plan::Repack& repack = *step.repack;
    return {.kind = Step::Kind::repacked,
            .source = slot_of(repack.source),
            .source_format = repack.source_format,
            .duplicates = notation::rule_for(repack.combiner)};
  }

  Step lower_step(const plan::Step& planned) {
    const plan::Nest& nest = *planned.nest;
    Step step{.background = nest.paints_rows ? std::nullopt : nest.background,
              .may_divide_by_zero = divides_integers(nest.body)};
    if (nest.write != Write::located) step.kind = nest.pattern ? Step::Kind::shared : Step::Kind::assembled;
    if (nest.pattern) {
      std::tie(step.source, step.source_level) = std::pair(slot_of(nest.pattern->operand), nest.result->sparse_depth);
    }
    step.stores_every_cell =
        nest.body->support->is_everywhere() && nest.result->pattern_indices.size() == nest.result->indices.size();
    step.counts_an_upper_bound = nest.counts_an_upper_bound;
    step.delimits_every_fiber = step.kind == Step::Kind::assembled && plan::delimits_every_fiber(nest);
    if (nest.parallel) step.split = lower_split(*nest.parallel);

    double entries = 1 + (nest.write == Write::located ? planned.result->entries() : 0);
    for (const plan::OperandPtr& operand : planned.operands()) {
      entries += operand->entries();
      if (is_overwritable(*operand, nest)) step.overwritable.push_back(slot_of(operand));
    }
    step.work_per_entry = (planned.cost - plan::cost_of_a_step) / entries;

    add_functions(planned, step);
    return step;
  }

  void add_functions(const plan::Step& planned, Step& step) {
    const plan::Nest& nest = *planned.nest;
    Arguments arguments(slots_, *planned.result);
    plan::for_each_loop(nest, [&](const plan::Loop& loop) {
      if (loop.variable.is_whole() && loop.tile && loop.tile->extent > 0)
        arguments.fix(loop.variable.index, loop.tile->extent);
    });
    const bool is_assembled = step.kind == Step::Kind::assembled;
    const bool shares_cells = step.split && step.split->reduces;
    const ir::Block counting = is_assembled ? lower_nest(nest, Pass::count, arguments) : ir::Block();
    const ir::Block computing = lower_nest(nest, Pass::compute, arguments);
    step.arguments = arguments.sources();
    const std::optional<ir::WarpUse> warp = nest.warps ? std::optional(lower_warps(nest, step)) : std::nullopt;
    const std::string& name = planned.result->name;
    const auto add = [&](kernel::Function Step::* job, const std::string& verb, std::string comment,
                         const ir::Block& body) {
      const bool owns_result = job != &Step::compute || step.overwritable.empty();
      lowered_.functions.push_back(
          {names_.claim(verb + "_" + name), std::move(comment), owns_result, optimised(body, warp), warp});
      if (!warp) lowered_.links.push_back({lowered_.executable.steps.size(), job, lowered_.functions.back().name});
    };
    if (is_assembled) add(&Step::count, "count", "Counts the entries of " + name + ".", counting);
    add(&Step::compute, "compute", plan::statement_of(nest), computing);
    if (shares_cells && !warp) {
      add(&Step::combine, "combine", "Folds one chunk's partial result into " + name + ".", lower_combination(nest));
    }
  }

  /// Comes just before the step's functions are added.
  ir::WarpUse lower_warps(const plan::Nest& nest, Step& step) const {
    const auto& [lanes, work_per_task, cuts_fibers, joins_parts] = *nest.warps;
    const bool is_assembled = step.kind == Step::Kind::assembled;
    const int first = static_cast<int>(lowered_.functions.size()) + 1;
    step.warps = {first,       first + (is_assembled ? 1 : 0), lanes, work_per_task, nest.write == Write::workspace,
                  cuts_fibers, joins_parts && !step.background};
    if (joins_parts) step.background = nest.body->fill;
    return {.lanes = lanes,
            .tasks_share_cells = step.split && step.split->reduces,
            .levels = is_assembled ? nest.result->level_count() : 0,
            .arguments = static_cast<int>(step.arguments.size()),
            .cuts_fibers = cuts_fibers,
            .joins_parts = joins_parts ? std::optional(nest.reducer()) : std::nullopt};
  }

  Executable::Split lower_split(const plan::Parallel& parallel) const {
    return {parallel.variable.index.extent,
            parallel.variable.is_whole() ? 1 : parallel.variable.block,
            parallel.reduces,
            parallel.guide ? slot_of(parallel.guide->operand) : -1,
            parallel.guide_level,
            parallel.by_position,
            parallel.repeats_outer_loops};
  }

  Lowered lowered_;
  SlotNumbers slots_;
  ir::Names names_;
};

}  // namespace

Lowered lower_plan(const plan::Plan& plan) { return PlanLowerer().run(plan); }

}  // namespace tulle::lower
