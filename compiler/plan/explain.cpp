#include "compiler/plan/explain.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace tulle::plan {
namespace {

using How = Visit::How;

std::string describe(const Format& format, Type type) {
  return fmt::format("{}, {}", to_string(type), short_name(format));
}
std::string describe(const Operand& operand) {
  return describe(operand.format().with_widths(0, 0), operand.layout.type);
}

std::string describe_visits(const Loop& loop) {
  constexpr std::array<std::string_view, 5> verbs = {"over", "following", "looking up", "searching", "in step with"};
  std::vector<std::string> clauses;
  if (!loop.is_driven()) clauses.emplace_back("dense");
  for (const How how : {How::drives, How::follows, How::looks_up, How::locates, How::mirrors}) {
    std::vector<std::string_view> keys;
    for (const Visit& visit : loop.visits) {
      if (visit.how == how && !visit.is_full()) extend(keys, {visit.access->key});
    }
    std::string_view verb = verbs[static_cast<int>(how)];
    if (how == How::drives && keys.size() > 1) verb = "merging";
    if (how == How::drives && loop.scanned_visit() != nullptr) verb = "scanning";
    if (!keys.empty()) clauses.push_back(fmt::format("{} {}", verb, fmt::join(keys, " and ")));
  }
  if (loop.tile) clauses.push_back(fmt::format("in register tiles of {}", loop.tile->elements()));
  if (loop.unroll > 1) clauses.push_back(fmt::format("unrolled {} times", loop.unroll));
  if (loop.interleave > 1) clauses.push_back(fmt::format("with {} running totals", loop.interleave));
  if (loop.has_runs) clauses.emplace_back("looking for runs");
  if (loop.intersects) clauses.emplace_back("intersecting vectors");
  if (loop.jam > 1) clauses.push_back(fmt::format("{} at a time", loop.jam));
  if (loop.twins.most > 1) clauses.push_back(fmt::format("with up to {} twins at a time", loop.twins.most));
  for (const Prefetch& row : loop.prefetched) clauses.push_back("prefetching " + row.array->key);
  if (loop.is_spread) clauses.emplace_back("spread over the lanes");
  if (loop.has_cut_fibers) clauses.emplace_back("cut where long");
  if (loop.is_digested()) clauses.push_back(fmt::format("with the bit masks of {}", loop.sole_driver()->digest->name));
  return fmt::format("{}", fmt::join(clauses, ", "));
}

void describe_reductions(const std::vector<Reduction>& reductions, int indent, std::string& text);

void describe_loops(const std::vector<Loop>& loops, int indent, std::string& text) {
  for (const Loop& loop : loops) {
    text += fmt::format("{:{}}for {}: {}\n", "", indent, loop.variable.name(), describe_visits(loop));
    describe_reductions(loop.reductions, indent += 2, text);
  }
}

void describe_reductions(const std::vector<Reduction>& reductions, int indent, std::string& text) {
  for (const Reduction& reduction : reductions) {
    text += fmt::format("{:{}}{}\n", "", indent, reduction.term->text());
    describe_loops(reduction.loops, indent + 2, text);
  }
}

std::string describe_writing(const Nest& nest) {
  switch (nest.write) {
    case Write::located: return nest.accumulator ? "located, and accumulated in place" : "located in place";
    case Write::shared: return fmt::format("shared: it has the pattern of {}", nest.pattern->key);
    case Write::assembled: return "assembled: counted, then filled in order";
    case Write::workspace:
      return fmt::format("counted, then filled through a workspace over {}",
                         nest.result->variables[nest.result->sparse_depth - 1].name());
    case Write::collected: break;
  }
  return "collected in any order";
}

std::string describe_parallel(const Nest& nest) {
  const std::optional<Parallel>& parallel = nest.parallel;
  if (!parallel) return "none";
  const char* const sharing = nest.warps ? ", with atomic updates" : ", with partial results combined in order";
  return fmt::format("{}{}{}", parallel->variable.name(),
                     parallel->guide ? ", balanced by the entries of " + parallel->guide->key : "",
                     parallel->reduces ? sharing : "");
}

std::string describe(const Step& step, bool is_output, bool is_for_gpu) {
  if (step.digest) {
    return fmt::format("digest level {} of {} into bit masks\n", step.digest->level, step.digest->source->name);
  }
  const std::string result =
      fmt::format("  {}: {} is {}\n", is_output ? "result" : "temporary", step.result->name, describe(*step.result));
  if (step.repack) {
    return fmt::format("convert {} to {}, by counting{}\n{}", step.repack->source->name, step.result->name,
                       is_for_gpu ? " on the host" : "", result);
  }
  const Nest& nest = *step.nest;
  std::string text = fmt::format("{}{}\n{}", step.schedule ? "" : "convert ", statement_of(nest), result);
  text += fmt::format("  write: {}\n  parallel: {}\n", describe_writing(nest), describe_parallel(nest));
  if (nest.warps) text += fmt::format("  lanes: {} to a task\n", nest.warps->lanes);
  if (nest.unites) text += "  union: many fibers are merged at once, in vectors\n";
  if (nest.panel) {
    text += fmt::format("  panels: {} trips of {} at a time\n", nest.panel->trips,
                        nest.panel->cut_loop(nest).variable.name());
  }
  if (step.schedule && !step.schedule->loops.empty()) {
    text += fmt::format("  loop order: {}\n", fmt::join(step.schedule->loops, ", "));
  }
  describe_reductions(nest.prologue, 4, text);
  describe_loops(nest.loops, 4, text);
  return text;
}

}  // namespace

std::string explain(const notation::Program& program, const Plan& plan) {
  std::string text;
  for (const notation::Statement& statement : program.statements) text += to_string(statement) + "\n";
  text += "\n";
  for (const Port& input : plan.inputs) {
    text += fmt::format("operand: {} is {}\n", input.operand->name, describe(input.format, input.operand->layout.type));
  }
  for (const std::string& name : plan.fused) text += fmt::format("fused: {} is computed where it is used\n", name);
  for (int number = 0; const Step& step : plan.steps) {
    const bool is_output = std::ranges::count(plan.outputs, step.result, &Port::operand) != 0;
    text += fmt::format("\nstep {}: {}", ++number, describe(step, is_output, plan.is_for_gpu));
  }
  return text;
}

std::string statement_of(const Nest& nest) {
  Indices reduced;
  for (const Loop& loop : nest.loops) extend(reduced, without({loop.variable.index}, nest.result->indices));
  return fmt::format("{} = {}", nest.result->key, make_reduce(nest.reducer(), reduced, nest.body)->text());
}

std::string short_name(const Format& format) {
  std::string encoding = to_string(format);
  const Format plain(format.order(), {format.levels().begin(), format.levels().end()});
  for (const Format& preset : {dense, csr, csc, dcsr, dcsc, csf, coo}) {
    if (format.order() < 2 && preset != dense) break;
    if (preset.for_order(format.order()) == plain) {
      return encoding.replace(0, to_string(plain).size(), to_string(preset));
    }
  }
  return encoding;
}

}  // namespace tulle::plan
