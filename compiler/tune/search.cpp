// A descent from the operands as given: the most promising untried change to the best candidate is always next.
#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <set>

#include <fmt/ranges.h>
#include <tulle/tune.hpp>

#include "compiler/api/recipe.hpp"
#include "compiler/plan/explain.hpp"
#include "compiler/plan/formats.hpp"
#include "compiler/plan/saved_plan.hpp"
#include "compiler/tune/agreement.hpp"
#include "compiler/tune/contestant.hpp"
#include "compiler/tune/formats.hpp"
#include "compiler/tune/schedules.hpp"
#include "compiler/tune/stopwatch.hpp"
#include "compiler/tune/zeros.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace tuning {
namespace {

/// A call cannot be interrupted, so a plan is not run if the planner expects this many times the baseline's work.
constexpr double max_cost_ratio = 8;
/// The exhaustive mode runs it all the same, if it should take less than this.
constexpr double affordable_seconds = 0.25;
/// A candidate this close to the best is timed again, in turns with it.
constexpr double close_ratio = 1.05;
constexpr int deciding_turns = 2;

std::string name_of(const Format& format) { return format.has_order() ? plan::short_name(format) : to_string(format); }

std::string changes_of(const Proposal& proposal) {
  std::vector<std::string> changes;
  for (const auto& [name, format] : proposal.formats) changes.push_back(fmt::format("{}: {}", name, name_of(format)));
  for (const auto& [choice, value] : proposal.edits) changes.push_back(fmt::format("{}: {}", choice, value));
  return fmt::format("{}", fmt::join(changes, "; "));
}

/// Passing a tensor for a result makes it an output, which a saved plan must state.
Options with_stated_outputs(std::string_view notation, const Arguments& arguments, const TuneOptions& tune_options) {
  Options options = tune_options.options;
  const api::Recipe recipe(notation, tune_options.declarations, options);
  const std::vector<bool> is_output = recipe.outputs(recipe.number(arguments));
  options.outputs.clear();
  for (std::size_t number = 0; number < is_output.size(); ++number) {
    if (is_output[number]) options.outputs.push_back(recipe.parameters[number].name);
  }
  return options;
}

/// Results keep the formats and types that the plan gives them, and intermediates those that were declared.
std::vector<Declaration> written_as_in(const plan::Plan& plan, const api::Recipe& recipe) {
  std::vector<Declaration> declarations;
  for (const plan::Port& output : plan.outputs) {
    const Parameter& parameter = recipe.parameters[output.tensor];
    if (!parameter.is_read) declarations.emplace_back(parameter.name, output.format, output.operand->layout.type);
  }
  for (const Parameter& parameter : recipe.parameters) {
    if (parameter.is_written) declarations.emplace_back(parameter.name, parameter.format, parameter.type);
  }
  return declarations;
}

/// A proposal on its way to being timed.
struct Entrant {
  Proposal proposal;
  Arguments arguments;
  std::map<std::string, double> conversion_seconds;
  plan::Plan plan;
  std::shared_ptr<Contestant> contestant;
  std::size_t row = 0;  ///< Among the timed candidates.
};

class Search {
 public:
  Search(std::string_view notation, const Arguments& arguments, const TuneOptions& options)
      : notation_(notation),
        options_(options),
        stated_(with_stated_outputs(notation, arguments, options)),
        recipe_(notation, options.declarations, stated_),
        baseline_{.arguments = arguments} {
    baseline_.contestant =
        std::make_shared<Contestant>(compile(notation, options.declarations, stated_), arguments, options.context);
    baseline_.plan = recipe_.plan_for(recipe_.key(arguments));
    written_ = written_as_in(baseline_.plan, recipe_);
    baseline_.contestant->measure();
    is_new(baseline_);
    timed_.push_back({.plan = save_plan(recipe_.program, baseline_.plan)});
    record_time(baseline_);
    best_ = baseline_;
    report(timed_.front());
    open_operands();
  }

  Tuning run() && {
    const bool is_complete = descend();
    // The baseline was timed first, on a cold machine.
    if (best_.row != baseline_.row) challenge(baseline_, deciding_turns);
    for (Candidate& candidate : timed_) {
      const double saved = timed_.front().call_seconds - candidate.call_seconds;
      if (saved > 0) candidate.calls_to_repay = std::llround(std::ceil(candidate.conversion_seconds / saved));
    }
    Tuning tuning{kernel_for(timed_[best_.row].plan), best_.arguments, timed_.front(), timed_, rejected_, is_complete};
    std::swap(tuning.ranked.front(), tuning.ranked[best_.row]);
    std::ranges::stable_sort(tuning.ranked, {}, &Candidate::call_seconds);
    return tuning;
  }

 private:
  void open_operands() {
    const auto is_dense = [&](const std::string& name) {
      return baseline_.contestant->result(name).format().is_dense();
    };
    // More stored zeros would give a sparse result more entries.
    const bool may_add_zeros = options_.finite && std::ranges::all_of(stated_.outputs, is_dense);
    for (const auto& [name, tensor] : baseline_.arguments) {
      const Parameter& parameter = recipe_.parameters[recipe_.program.tensor_number(name)];
      if (!parameter.is_read) continue;
      if (size_of(tensor.type()) < (is_complex(tensor.type()) ? size_of(c128) : size_of(f64))) coarsest_ = f32;
      const auto fixes_format = [&](const Declaration& declared) { return declared.name == name && declared.format; };
      if (parameter.is_written || tensor.order() == 0 || plan::is_ragged(tensor.format()) ||
          std::ranges::any_of(options_.declarations, fixes_format)) {
        continue;
      }
      const bool zeros_are_free =
          may_add_zeros && tensor.format().implicit_value().same_as(0) && ignores_stored_zeros(recipe_.program, name);
      formats_.open(name, OpenOperand(tensor, zeros_are_free), options_.exhaustive);
    }
  }

  /// False if the time runs out.
  bool descend() {
    std::deque<Proposal> queue = proposals();
    while (!queue.empty() || formats_.has_remaining()) {
      if (watch_.seconds() >= options_.seconds) return false;
      if (queue.empty()) queue.push_back(formats_.take_remaining(best_.proposal));
      const Proposal next = std::move(queue.front());
      queue.pop_front();
      if (tried_.insert(changes_of(next)).second && improves(next)) queue = proposals();
    }
    return true;
  }

  std::deque<Proposal> proposals() const {
    std::deque<Proposal> queue;
    std::ranges::move(formats_.around(best_.proposal), std::back_inserter(queue));
    std::ranges::move(other_schedules(recipe_.program, best_.proposal, best_.plan, options_.context),
                      std::back_inserter(queue));
    std::ranges::stable_sort(queue, {}, &Proposal::promise);
    return queue;
  }

  /// Whether the proposal is the new best.
  bool improves(const Proposal& proposal) {
    Entrant entrant{proposal, baseline_.arguments};
    Candidate candidate{.changes = changes_of(proposal)};
    try {
      convert_operands(entrant);
      if (!try_to_plan(entrant) || !is_new(entrant)) return false;
      check_cost(entrant.plan);
      candidate.plan = save_plan(recipe_.program, entrant.plan);
      entrant.contestant =
          std::make_shared<Contestant>(kernel_for(candidate.plan), entrant.arguments, options_.context);
      check_results(*entrant.contestant);
    } catch (const InternalError&) {
      throw;
    } catch (const Error& error) {
      candidate.rejection = error.what();
      report(rejected_.emplace_back(std::move(candidate)));
      return false;
    }
    for (const auto& [name, seconds] : entrant.conversion_seconds) candidate.conversion_seconds += seconds;
    entrant.row = timed_.size();
    timed_.push_back(std::move(candidate));
    const double to_beat = best_.contestant->seconds();
    entrant.contestant->measure(to_beat);
    challenge(entrant, entrant.contestant->seconds() < close_ratio * to_beat ? deciding_turns : 0);
    report(timed_.back());
    return best_.row == entrant.row;
  }

  void convert_operands(Entrant& entrant) const {
    for (auto& [name, tensor] : entrant.arguments) {
      if (!entrant.proposal.formats.contains(name)) continue;
      const Format& format = entrant.proposal.formats.at(name);
      if (best_.proposal.formats.contains(name) && best_.proposal.formats.at(name) == format) {
        tensor = *find_tensor(best_.arguments, name);
        entrant.conversion_seconds[name] = best_.conversion_seconds.at(name);
        continue;
      }
      formats_.operand(name).check_footprint(format);
      const Stopwatch watch;
      tensor = convert(tensor, format);
      entrant.conversion_seconds[name] = watch.seconds();
      formats_.operand(name).check_entries(tensor);
    }
  }

  /// False if the planner refuses the choices, which then never were a candidate.
  bool try_to_plan(Entrant& entrant) const {
    api::Recipe recipe(notation_, written_, {.outputs = stated_.outputs, .extents = stated_.extents});
    recipe.choices = entrant.proposal.choices;
    try {
      entrant.plan = recipe.plan_for(recipe.key(entrant.arguments));
    } catch (const InternalError&) {
      throw;
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  /// Different choices may come to the same loops, as two tiles that are wider than their loop do.
  bool is_new(const Entrant& entrant) {
    std::string description = plan::explain(recipe_.program, entrant.plan);
    for (const plan::Port& input : entrant.plan.inputs) description += to_string(input.operand->format());
    return planned_.insert(std::move(description)).second;
  }

  void check_cost(const plan::Plan& plan) const {
    const double ratio = (1 + plan.cost()) / (1 + baseline_.plan.cost());
    const bool is_affordable = options_.exhaustive && ratio * baseline_.contestant->seconds() < affordable_seconds;
    if (ratio > max_cost_ratio && !is_affordable) fail("it would do far more work");
  }

  void check_results(const Contestant& contestant) const {
    for (const std::string& name : stated_.outputs) {
      if (!agree(baseline_.contestant->result(name), contestant.result(name), coarsest_)) {
        fail("its result {} differs by more than rounding", name);
      }
    }
  }

  void challenge(const Entrant& entrant, int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      best_.contestant->measure();
      entrant.contestant->measure(best_.contestant->seconds());
    }
    record_time(best_);
    record_time(entrant);
    if (entrant.contestant->seconds() < best_.contestant->seconds()) best_ = entrant;
  }

  void record_time(const Entrant& entrant) { timed_[entrant.row].call_seconds = entrant.contestant->seconds(); }

  void report(const Candidate& latest) const {
    if (options_.progress) options_.progress(latest, timed_[best_.row]);
  }

  /// Candidates run from their saved text, so that what is checked is what is saved.
  Kernel kernel_for(const std::string& plan) const {
    return compile(notation_, written_, {.extents = stated_.extents, .plan = plan, .may_compile = stated_.may_compile});
  }

  Stopwatch watch_;
  std::string_view notation_;
  const TuneOptions& options_;
  Options stated_;
  api::Recipe recipe_;
  std::vector<Declaration> written_;
  Type coarsest_ = f64;
  FormatSpace formats_;
  Entrant baseline_;
  Entrant best_;
  std::set<std::string> tried_;
  std::set<std::string> planned_;
  std::vector<Candidate> timed_;  ///< The baseline first.
  std::vector<Candidate> rejected_;
};

}  // namespace
}  // namespace tuning

Tuning tune(std::string_view notation, const Arguments& arguments, const TuneOptions& options) {
  if (!(options.seconds >= 0)) fail("the time to tune for must be 0 seconds or more, not {}", options.seconds);
  const ContextScope scope(options.context);
  return tuning::Search(notation, arguments, options).run();
}

}  // namespace tulle
