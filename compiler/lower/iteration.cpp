#include "compiler/lower/iteration.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "compiler/lower/values.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;
using plan::Variable;
using How = plan::Visit::How;

std::string name_of(const Variable& variable) {
  if (variable.is_whole()) return variable.index.name;
  return variable.index.name + (variable.part == Variable::Part::floordiv ? "_block" : "_offset");
}

/// One fiber of a sparse level, and a position in it.
class Walker {
 public:
  Walker(const plan::Visit& visit, const Scope& scope, Output& output)
      : visit_(visit), code_(output.code), level_(make_level(output.arguments, *visit.access->operand, visit.level)) {
    const Cursor& parent = scope.cursor(*visit.access);
    const Expr has_parent = scope.given_facts(parent.present);
    parent_ = parent.run;
    const Range children = level_->children(parent_);
    fiber_ = {code_.let_index(name("begin"), ir::select(has_parent, children.begin, 0)),
              code_.let_index(name("end"), ir::select(has_parent, children.end, 0))};
  }

  std::string name(std::string_view role) const {
    return fmt::format("{}_{}_{}", visit_.access->operand->name, name_of(visit_.access->variables[visit_.level]), role);
  }
  const plan::Access& access() const { return *visit_.access; }
  How how() const { return visit_.how; }
  bool is_unique() const { return !visit_.finds_runs(); }
  const Range& fiber() const { return fiber_; }
  Expr coordinate(const Expr& at) const { return level_->coordinate(fiber_, at); }

  Entry entry(const Expr& at) const { return level_->entry(parent_, fiber_, at); }

  /// The positions whose coordinates lie in `chunk`; for a scanned operand, those that lie in it themselves.
  Range within(const std::optional<Range>& chunk) const {
    if (!chunk) return fiber_;
    if (access().is_scanned) {
      return {code_.let_index(name("first"), ir::apply(ir::Op::max, {fiber_.begin, chunk->begin})),
              code_.let_index(name("last"), ir::min(fiber_.end, chunk->end))};
    }
    return {code_.let_index(name("first"), level_->search(fiber_, chunk->begin)),
            code_.let_index(name("last"), level_->search(fiber_, chunk->end))};
  }

  /// Sets up what probing needs, before the loop.
  void prepare_to_probe(Output& output) {
    if (how() == How::follows) state_ = code_.var(name("at"), fiber_.begin);
    if (how() != How::looks_up) return;
    const Expr size = output.arguments.size(access().variables[visit_.level]);
    state_ = output.prologue.object(
        name("table"), "auto",
        ir::call("FiberTable", i64, {task(), output.scratch_blocks++, size, level_->coordinates()}));
    code_.evaluate(ir::method(state_, "cover", i64, {fiber_.begin, fiber_.end}));
  }

  void probe(const Expr& target, Scope& scope) const {
    if (how() == How::looks_up) {
      const Expr rank = code_.let(name("rank"), ir::method(state_, "rank", i64, {target}));
      arrive(fiber_.begin + rank - 1, target, code_.let(name("found"), ir::less(0, rank)), scope);
      return;
    }
    if (how() == How::follows) code_.assign(state_, level_->seek(fiber_, state_, target));
    const Expr at = how() == How::follows ? state_ : code_.let(name("at"), level_->search(fiber_, target));
    arrive(at, target, code_.let(name("found"), ir::less(at, fiber_.end) && ir::equal(coordinate(at), target)), scope);
  }

  /// Moves the access's cursor down to `at`, and gives the end of the run of equal coordinates there.
  Expr arrive(const Expr& at, const Expr& target, const Expr& present, Scope& scope) const {
    const Expr end = is_unique() ? at + 1 : code_.let(name("next"), level_->seek(fiber_, at, target + 1));
    Cursor& cursor = scope.cursor(access());
    cursor = {visit_.level + 1, {at, end}, present, std::move(cursor.sparse_positions)};
    cursor.sparse_positions[visit_.level] = at;
    return end;
  }

 private:
  const plan::Visit& visit_;
  ir::Builder& code_;
  std::shared_ptr<const Level> level_;
  Range parent_;
  Range fiber_;
  Expr state_;  ///< A follower's position, or a table.
};

class LoopEmitter {
 public:
  LoopEmitter(const plan::Loop& loop, const std::optional<Range>& chunk, const Scope& scope, Output& output,
              const InScope& body)
      : loop_(loop),
        variable_(loop.variable),
        chunk_(chunk),
        scope_(scope),
        output_(output),
        code_(output.code),
        body_(body),
        range_(chunk.value_or(Range{0, output.arguments.size(variable_)})) {
    for (const plan::Visit& visit : loop.visits) {
      if (visit.how == How::drives) drivers_.emplace_back(visit, scope, output);
      else if (visit.how != How::locates) probed_.emplace_back(visit, scope, output).prepare_to_probe(output);
    }
  }

  void emit(const plan::Term& term, bool is_innermost) {
    if (drivers_.empty()) return count(term.type);
    Scope undriven = scope_;
    for (const Walker& driver : drivers_) undriven.cursor(driver.access()).present = ir::constant(false);
    const Expr is_full =
        code_.let(name_of(variable_) + "_is_full", presence(*term.support, undriven, output_.arguments));
    const bool is_plain = is_full.is_false() && std::ranges::all_of(drivers_, &Walker::is_unique);
    if (is_plain && drivers_.size() == 1) walk(drivers_[0], drivers_[0].within(chunk_), scope_);
    else if (is_plain && drivers_.size() == 2 && is_innermost) merge_pair(undriven);
    else merge(is_full);
  }

  /// The most trips that the loop can make, unless it can be full.
  Expr driven_positions() const {
    Expr total = 0;
    for (const Walker& driver : drivers_) {
      const Range positions = driver.within(chunk_);
      total = total + (positions.end - positions.begin);
    }
    return total;
  }

 private:
  bool is_offset() const { return variable_.part == Variable::Part::mod; }
  bool may_leave_shape() const { return is_offset() && !loop_.fills_block; }
  Expr block_start() const {
    return scope_.coordinate({variable_.index, Variable::Part::floordiv, variable_.block}) * variable_.block;
  }
  Expr extent() const { return output_.arguments.extent(variable_.index); }

  void count(Type type) {
    const Expr end = may_leave_shape()
                         ? code_.let(name_of(variable_) + "_end", ir::min(range_.end, extent() - block_start()))
                         : range_.end;
    ir::Schedule schedule{.unroll = loop_.unroll, .interleave = loop_.interleave};
    if (const auto& tile = loop_.tile) schedule.tiling = {type, tile->width, tile->tail, tile->extent};
    code_.count(
        name_of(variable_), range_.begin, end, [&](const Expr& coordinate) { enter(coordinate, scope_); }, schedule);
  }

  void walk(const Walker& driver, const Range& positions, const Scope& outer) {
    const auto body = [&](const Expr& at) {
      Scope scope = outer;
      const Entry entry = driver.entry(at);
      code_.branch(entry.is_stored, [&] {
        const Expr coordinate = code_.let_index(name_of(variable_), entry.coordinate);
        driver.arrive(entry.position, coordinate, ir::constant(true), scope);
        enter(coordinate, std::move(scope));
      });
    };
    code_.count(driver.name("at"), positions.begin, positions.end, body,
                {.unroll = loop_.unroll, .interleave = loop_.interleave});
  }

  /// A body for each case of two drivers. Branches that are predicted beat flags, which each step must wait for.
  void merge_pair(Scope undriven) {
    std::vector<Range> rests;
    for (const Walker& driver : drivers_) {
      const Range positions = driver.within(chunk_);
      rests.push_back({code_.var(driver.name("at"), positions.begin), positions.end});
      driver.arrive(0, 0, ir::constant(false), undriven);
    }
    code_.repeat(ir::less(rests[0].begin, rests[0].end) && ir::less(rests[1].begin, rests[1].end), [&] {
      const auto head = [&](int side) {
        return code_.let_index(drivers_[side].name("head"), drivers_[side].coordinate(rests[side].begin));
      };
      const ir::Exprs heads = {head(0), head(1)};
      const auto step = [&](const Expr& condition, std::initializer_list<int> sides) {
        code_.branch(condition, [&] {
          Scope scope = undriven;
          for (const int side : sides) drivers_[side].arrive(rests[side].begin, heads[side], ir::constant(true), scope);
          enter(heads[*sides.begin()], std::move(scope));
          for (const int side : sides) code_.increment(rests[side].begin, 1);
        });
      };
      step(ir::equal(heads[0], heads[1]), {0, 1});
      step(ir::less(heads[0], heads[1]), {0});
      step(ir::less(heads[1], heads[0]), {1});
    });
    for (const int side : {0, 1}) walk(drivers_[side], rests[side], undriven);
  }

  /// One body serves every subset of the drivers: each has a flag that says whether it is present.
  void merge(const Expr& is_full) {
    const Expr next = code_.var(name_of(variable_) + "_next", range_.begin);
    Expr remains = is_full && ir::less(next, range_.end);
    std::vector<Range> rests;
    for (const Walker& driver : drivers_) {
      const Range positions = driver.within(chunk_);
      rests.push_back({code_.var(driver.name("at"), positions.begin), positions.end});
      remains = remains || ir::less(rests.back().begin, positions.end);
    }
    code_.repeat(remains, [&] { merge_step(is_full, next, rests); });
  }

  void merge_step(const Expr& is_full, const Expr& next, const std::vector<Range>& rests) {
    const bool is_alone = drivers_.size() == 1 && is_full.is_false();
    ir::Exprs heads;
    Expr least = is_full.is_false() ? Expr() : ir::select(is_full, next, range_.end);
    for (std::size_t number = 0; number < drivers_.size(); ++number) {
      const auto& [at, end] = rests[number];
      const Expr has_more = is_alone ? ir::constant(true) : ir::less(at, end);
      const std::string name = is_alone ? name_of(variable_) : drivers_[number].name("head");
      heads.push_back(code_.let_index(name, ir::select(has_more, drivers_[number].coordinate(at), range_.end)));
      least = least ? ir::min(least, heads.back()) : heads.back();
    }
    const Expr coordinate = code_.let_index(name_of(variable_), least);
    Scope scope = scope_;
    Expr any_present = is_full;
    ir::Exprs successors;
    for (std::size_t number = 0; number < drivers_.size(); ++number) {
      const Walker& driver = drivers_[number];
      const Expr present = code_.let(driver.name("found"), ir::equal(heads[number], coordinate));
      const Expr run_end = driver.arrive(rests[number].begin, coordinate, present, scope);
      successors.push_back(driver.is_unique() ? rests[number].begin + ir::cast(present, i64) : run_end);
      any_present = any_present || present;
    }
    scope.assume(any_present);
    enter(coordinate, std::move(scope));
    for (std::size_t number = 0; number < drivers_.size(); ++number) {
      code_.assign(rests[number].begin, successors[number]);
    }
    code_.assign(next, coordinate + 1);
  }

  void enter(const Expr& coordinate, Scope scope) {
    scope.bind(variable_, coordinate);
    Expr is_in_shape = ir::constant(true);
    if (is_offset()) {
      const Expr whole = code_.let(variable_.index.name, block_start() + coordinate);
      scope.bind({variable_.index}, whole);
      if (!drivers_.empty() && may_leave_shape())
        is_in_shape = ir::less(whole, extent());  // The last block may be padded.
    }
    code_.branch(is_in_shape, [&] {
      for (const Walker& walker : probed_) walker.probe(coordinate, scope);
      for (const plan::Visit& visit : loop_.visits) {
        if (visit.how == How::locates) locate(visit, scope);
      }
      body_(std::move(scope));
    });
  }

  void locate(const plan::Visit& visit, Scope& scope) {
    const Variable& level = visit.access->variables[visit.level];
    const Expr coordinate = scope.coordinate(level);
    if (!visit.access->kind(visit.level).full) return Walker(visit, scope, output_).probe(coordinate, scope);
    Cursor& cursor = scope.cursor(*visit.access);
    const Expr position = cursor.run.begin * output_.arguments.size(level) + coordinate;
    cursor.run = {position, position + 1};
    ++cursor.level;
  }

  const plan::Loop& loop_;
  const Variable& variable_;
  const std::optional<Range>& chunk_;
  const Scope& scope_;
  Output& output_;
  ir::Builder& code_;
  const InScope& body_;
  Range range_;
  std::vector<Walker> drivers_;
  std::vector<Walker> probed_;
};

}  // namespace

void emit_loop(const LoopSite& site, const plan::Term& term, Output& output, const InScope& body) {
  LoopEmitter(site.loop, site.chunk, site.scope, output, body).emit(term, site.is_innermost);
}

ir::Expr trip_bound(const LoopSite& site, Output& output) {
  plan::Loop driven = site.loop;
  std::erase_if(driven.visits, [](const plan::Visit& visit) { return visit.how != How::drives; });
  return LoopEmitter(driven, site.chunk, site.scope, output, {}).driven_positions();
}

}  // namespace tulle::lower
