#include "compiler/tune/schedules.hpp"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "runtime/support/threads.hpp"

namespace tulle::tuning {
namespace {

using plan::Schedule;
using plan::Write;
using Names = std::vector<std::string>;

constexpr std::array tile_widths = {32, 64, 16, 128, 8};
/// Work for fewer chunks than this may run on one thread whatever the plan says.
constexpr double min_chunks = 4;

/// Each order that moves or drops one loop. A dropped reduction is computed first, into a temporary.
std::vector<Names> nearby_orders(const Names& loops) {
  std::vector<Names> orders;
  for (std::ptrdiff_t from = std::ssize(loops) - 1; from >= 0; --from) {
    Names rest = loops;
    rest.erase(rest.begin() + from);
    for (std::ptrdiff_t to = 0; to < std::ssize(loops); ++to) {
      Names moved = rest;
      moved.insert(moved.begin() + to, loops[from]);
      if (moved != loops) extend(orders, {moved});
    }
    orders.push_back(std::move(rest));
  }
  return orders;
}

class Neighbourhood {
 public:
  Neighbourhood(const Proposal& current, const plan::Plan& plan, const Context& context) : base_(current) {
    base_.choices = {.fused = plan.fused};
    for (const plan::Step& step : plan.steps) {
      if (!step.schedule) continue;
      base_.choices.schedules.push_back(*step.schedule);
      uses_threads_.push_back(thread_count(context.threads) > 1 &&
                              step.cost > min_chunks * static_cast<double>(context.min_chunk_work));
    }
  }

  std::vector<Proposal> list(const notation::Program& program) && {
    for (std::size_t step = 0; step < base_.choices.schedules.size(); ++step) {
      vary_tiles(step);
      // Otherwise noise would make a choice that matters only on other machines or larger tensors.
      if (uses_threads_[step]) vary_parallel(step);
      vary_write(step);
      vary_loops(step);
    }
    for (const notation::TensorUse& tensor : program.tensors) {
      if (tensor.is_written) vary_fusion(tensor.name);
    }
    return std::move(proposals_);
  }

 private:
  const Schedule& schedule(std::size_t step) const { return base_.choices.schedules[step]; }

  /// Adds a proposal, and gives its copy of the step to be edited.
  Schedule& propose(Promise promise, std::size_t step, std::string_view choice, std::string value) {
    Proposal& proposal = proposals_.emplace_back(base_);
    proposal.promise = promise;
    proposal.edits[fmt::format("{} {}", schedule(step).result, choice)] = std::move(value);
    return proposal.choices.schedules[step];
  }

  void vary_tiles(std::size_t step) {
    for (const auto& [loop, current] : *schedule(step).tiles) {
      const std::string choice = "tile of " + loop;
      for (const int width : tile_widths) {
        if (width == current) continue;
        propose(Promise::likely_schedule, step, choice, std::to_string(width)).tiles->at(loop) = width;
      }
      propose(Promise::other_schedule, step, choice, "none").tiles->erase(loop);
    }
  }

  void vary_parallel(std::size_t step) {
    if (!schedule(step).parallel->empty()) propose(Promise::likely_schedule, step, "parallel", "none").parallel = "";
    for (const std::string& loop : schedule(step).loops) {
      if (loop != schedule(step).parallel) propose(Promise::other_schedule, step, "parallel", loop).parallel = loop;
    }
  }

  void vary_write(std::size_t step) {
    for (const Write write : {Write::located, Write::shared, Write::assembled, Write::workspace, Write::collected}) {
      if (write == schedule(step).write) continue;
      Schedule& edited = propose(Promise::other_schedule, step, "write", std::string(to_string(write)));
      edited = {edited.result, edited.loops, edited.convert, write};
      proposals_.back().edits.erase(edited.result + " parallel");
      std::erase_if(proposals_.back().edits,
                    [&](const auto& edit) { return edit.first.starts_with(edited.result + " tile"); });
    }
  }

  /// Other loops need other temporaries, so the planner makes all the remaining choices anew.
  void vary_loops(std::size_t step) {
    const std::string& result = schedule(step).result;
    for (const Names& loops : nearby_orders(schedule(step).loops)) {
      Proposal& proposal = replan(*base_.choices.fused);
      proposal.choices.schedules = {{result, loops}};
      proposal.edits[result + " loops"] = fmt::format("{}", fmt::join(loops, " "));
    }
  }

  void vary_fusion(const std::string& name) {
    Names fused = *base_.choices.fused;
    if (std::erase(fused, name) == 0) fused.push_back(name);
    Proposal& proposal = replan(fused);
    proposal.promise = Promise::likely_schedule;
    proposal.edits["fused"] = fused.empty() ? "none" : fmt::format("{}", fmt::join(fused, " "));
  }

  Proposal& replan(const Names& fused) {
    Proposal& proposal = proposals_.emplace_back(Proposal{Promise::other_schedule, base_.formats, {.fused = fused}});
    if (base_.edits.contains("fused")) proposal.edits["fused"] = base_.edits.at("fused");
    return proposal;
  }

  Proposal base_;
  std::vector<bool> uses_threads_;  ///< By step.
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> other_schedules(const notation::Program& program, const Proposal& current, const plan::Plan& plan,
                                      const Context& context) {
  return Neighbourhood(current, plan, context).list(program);
}

}  // namespace tulle::tuning
