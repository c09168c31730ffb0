#include "compiler/lower/iteration.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/ir/warps.hpp"
#include "compiler/lower/values.hpp"
#include "compiler/lower/walker.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;
using plan::Variable;
using How = plan::Visit::How;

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
      if (visit.how == How::drives) drivers_.emplace_back(visit, scope, output).prepare_to_drive();
      else if (visit.how == How::follows || visit.how == How::looks_up)
        probed_.emplace_back(visit, scope, output).prepare_to_probe();
    }
  }

  void emit(const plan::Term& term, bool is_innermost) {
    if (drivers_.empty()) return count();
    Scope undriven = scope_;
    for (const Walker& driver : drivers_) undriven.cursor(*driver.access()).present = ir::constant(false);
    const Expr is_full =
        code_.let(name_of(variable_) + "_is_full", presence(*term.support, undriven, output_.arguments));
    const bool is_plain = is_full.is_false() && std::ranges::all_of(drivers_, &Walker::is_unique);
    if (is_plain && drivers_.size() == 1) walk(drivers_[0], own_positions(drivers_[0]), scope_, schedule());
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
  bool may_leave_shape() const {
    return is_offset() && !scope_.given_facts(is_whole_block(loop_, scope_, output_.arguments)).is_true();
  }
  /// Otherwise a loop over the last block just ends early. An unrolled one cannot.
  bool checks_each_trip() const {
    return may_leave_shape() && (!drivers_.empty() || (loop_.unroll > 1 && !loop_.tile));
  }
  Expr block_start() const { return scope_.block_start(variable_); }
  Expr extent() const { return output_.arguments.extent(variable_.index); }

  Range own_positions(const Walker& driver) const {
    Range all = driver.within(chunk_);
    if (!loop_.has_cut_fibers) return all;
    const ir::Exprs fiber = {scope_.coordinate(driver.access()->variables[0]), all.begin, all.end};
    return {code_.let(driver.name("first"), ir::method(ir::warp(), "cut_begin", i64, fiber)),
            code_.let(driver.name("last"), ir::method(ir::warp(), "cut_end", i64, fiber))};
  }

  ir::Schedule schedule() const {
    return {.unroll = loop_.unroll,
            .interleave = loop_.interleave,
            .jam = loop_.jam,
            .is_spread = loop_.is_spread,
            .twins = twinning(),
            .fiber = {loop_.is_short, loop_.scatters, loop_.has_runs ? drivers_[0].level().coordinates() : Expr()},
            .may_look_back = drivers_.empty() || drivers_[0].level().has_no_gaps(),
            .shares_lane_sums = loop_.shares_lane_sums};
  }

  ir::Twinning twinning() const {
    const auto& [access, level, most, prefetches] = loop_.twins;
    return most > 1 ? ir::Twinning{most, output_.arguments.coordinates(*access->operand, level), prefetches}
                    : ir::Twinning{};
  }

  void count() {
    const Expr end = may_leave_shape() && !checks_each_trip()
                         ? code_.let(name_of(variable_) + "_end", ir::min(range_.end, extent() - block_start()))
                         : range_.end;
    ir::Schedule own = schedule();
    if (const auto& tile = loop_.tile) {
      own.tiling = {tile->type, tile->width, tile->tail, tile->extent, tile->n, static_cast<int>(variable_.block)};
      if (is_offset() && !may_leave_shape()) own.tiling->extent = own.tiling->m;
    }
    code_.count(name_of(variable_), range_.begin, end, [&](const Expr& coordinate) { enter(coordinate, scope_); }, own);
  }

  void walk(const Walker& driver, const Range& positions, const Scope& outer, const ir::Schedule& schedule) {
    const auto body = [&](const Expr& at) {
      Scope scope = outer;
      const Entry entry = driver.entry(at);
      code_.branch(entry.is_stored, [&] {
        const Expr coordinate = code_.let_index(name_of(variable_), entry.coordinate);
        driver.arrive(entry.position, ir::constant(true), scope);
        enter(coordinate, std::move(scope));
      });
      prefetch(false, driver, at, outer);
    };
    code_.count(driver.name("at"), positions.begin, positions.end, body, schedule);
    code_.branch(ir::less(positions.begin, positions.end), [&] { prefetch(true, driver, positions.end - 1, outer); });
  }

  void prefetch(bool is_past_fiber, const Walker& driver, const Expr& at, const Scope& scope) {
    if (output_.only_counts || !driver.level().has_no_gaps()) return;
    for (const plan::Prefetch& row : loop_.prefetched) {
      if (row.is_past_fiber != is_past_fiber) continue;
      const Expr start = row.array == driver.access()
                             ? (at + row.distance) * row.elements
                             : start_of_row(*row.array, coordinate_ahead(row, driver, at), scope);
      code_.evaluate(ir::call("prefetch", i64, {output_.arguments.values(*row.array->operand), start, row.elements}));
    }
  }

  /// It looks past the end of the fiber, into those that come next.
  Expr coordinate_ahead(const plan::Prefetch& row, const Walker& driver, const Expr& at) const {
    if (row.is_past_fiber) return ir::cast(driver.coordinate(at), i64) + row.distance;
    Expr ahead = driver.coordinate(ir::min(at + row.distance, driver.level().coordinate_count() - 1));
    if (!chunk_ || driver.access()->is_scanned) return ahead;
    // Asking for another chunk's row would take it from the core that is writing it.
    return ir::min(ir::apply(ir::Op::max, {ir::cast(ahead, i64), chunk_->begin}), chunk_->end - 1);
  }

  Expr start_of_row(const plan::Access& array, const Expr& coordinate, Scope scope) const {
    scope.bind(variable_, coordinate);
    for (const plan::Variable& level : array.variables) {
      if (!scope.knows({level.index})) scope.bind(level, 0);
    }
    return position_below(0, array, 0, scope, output_.arguments);
  }

  /// For each driver, a variable position and the end that it moves towards.
  std::vector<Range> start_drivers() {
    std::vector<Range> rests;
    for (const Walker& driver : drivers_) {
      const Range positions = driver.within(chunk_);
      rests.push_back({code_.var(driver.name("at"), positions.begin), positions.end});
    }
    return rests;
  }

  /// A body for each case of two drivers.
  void merge_pair(Scope undriven) {
    const std::vector<Range> rests = start_drivers();
    for (const Walker& driver : drivers_) driver.arrive(0, ir::constant(false), undriven);
    code_.repeat(ir::less(rests[0].begin, rests[0].end) && ir::less(rests[1].begin, rests[1].end), [&] {
      const auto head = [&](int side) {
        return code_.let_index(drivers_[side].name("head"), drivers_[side].coordinate(rests[side].begin));
      };
      const ir::Exprs heads = {head(0), head(1)};
      const auto step = [&](const Expr& condition, std::initializer_list<int> sides) {
        code_.branch(condition, [&] {
          Scope scope = undriven;
          for (const int side : sides) drivers_[side].arrive(rests[side].begin, ir::constant(true), scope);
          enter(heads[*sides.begin()], std::move(scope));
          for (const int side : sides) code_.increment(rests[side].begin, 1);
        });
      };
      code_.choose([&] {
        step(ir::equal(heads[0], heads[1]), {0, 1});
        step(ir::less(heads[0], heads[1]), {0});
        step(ir::less(heads[1], heads[0]), {1});
      });
    });
    for (const int side : {0, 1}) walk(drivers_[side], rests[side], undriven, {.fiber = {.is_short = true}});
  }

  /// One body serves every subset of the drivers: each has a flag that says whether it is present.
  void merge(const Expr& is_full) {
    const std::vector<Range> rests = start_drivers();
    ir::Exprs heads;
    for (std::size_t number = 0; number < drivers_.size(); ++number) {
      heads.push_back(code_.var(drivers_[number].name("head"), head_of(drivers_[number], rests[number])));
    }
    const Expr least = std::accumulate(heads.begin() + 1, heads.end(), heads[0], ir::min);
    const Expr next = code_.var(name_of(variable_) + "_next", ir::select(is_full, range_.begin, least));
    code_.repeat(ir::less(next, range_.end), [&] {
      const Expr coordinate = code_.let_index(name_of(variable_), next);
      Scope scope = scope_;
      Expr any_present = is_full;
      for (std::size_t number = 0; number < drivers_.size(); ++number) {
        const bool is_alone = drivers_.size() == 1 && is_full.is_false();
        const Expr present =
            code_.let(drivers_[number].name("found"), ir::equal(is_alone ? coordinate : heads[number], coordinate));
        take(drivers_[number], rests[number], heads[number], present, scope);
        any_present = any_present || present;
      }
      scope.assume(any_present);
      enter(coordinate, std::move(scope));
      code_.assign(next, ir::select(is_full, coordinate + 1, least));
    });
  }

  Expr head_of(const Walker& driver, const Range& rest) const {
    return ir::select(ir::less(rest.begin, rest.end), ir::cast(driver.coordinate(rest.begin), i64), range_.end);
  }

  /// Reads a driver's entry and moves past it, under one branch. Predicting that beats waiting for a flag.
  void take(const Walker& driver, const Range& rest, const Expr& head, const Expr& present, Scope& scope) {
    const Expr run_end = driver.arrive(code_.let_index(driver.name("here"), rest.begin), present, scope);
    const plan::TermPtr read = plan::make_read(driver.access());
    const bool has_value = scope.cursor(*read->access).level == read->access->level_count();
    const Expr value = has_value ? code_.var(driver.name("value"), ir::constant(read->fill)) : Expr();
    code_.branch(present, [&] {
      Scope inside = scope;
      inside.assume(present);
      if (value) code_.assign(value, value_of(*read, inside, output_.arguments));
      code_.assign(rest.begin, run_end);
      code_.assign(head, head_of(driver, rest));
    });
    scope.cursor(*read->access).value = value;
  }

  void enter(const Expr& coordinate, Scope scope) {
    scope.bind(variable_, coordinate);
    Expr is_in_shape = ir::constant(true);
    if (is_offset()) {
      const Expr whole = code_.let(variable_.index.name, block_start() + coordinate);
      scope.bind({variable_.index}, whole);
      if (checks_each_trip()) is_in_shape = ir::less(whole, extent());
    }
    code_.branch(is_in_shape, [&] {
      for (const Walker& walker : probed_) walker.probe(coordinate, scope);
      for (const plan::Visit& visit : loop_.visits) {
        if (visit.mirrored) scope.mirror(*visit.access, *visit.mirrored);
        if (visit.how == How::locates) locate(visit, scope);
      }
      body_(std::move(scope));
    });
  }

  void locate(const plan::Visit& visit, Scope& scope) {
    const Variable& level = visit.access->variables[visit.level];
    const Expr coordinate = scope.coordinate(level);
    if (!visit.is_full()) return Walker(visit, scope, output_).probe(coordinate, scope);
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

struct DigestedFiber {
  Range range;
  Expr words;
  Expr masks;
};

DigestedFiber digested_fiber(const plan::Visit& visit, const Scope& scope, Output& output) {
  const std::unique_ptr<Level> level = make_level(output.arguments, *visit.digest, 1);
  return {level->children(scope.cursor(*visit.access).run), level->coordinates(),
          output.arguments.values(*visit.digest)};
}

Expr count_in_registers(const LoopSite& site, Output& output) {
  const plan::Visit& probed = *std::ranges::find(site.loop.visits, How::looks_up, &plan::Visit::how);
  const Walker held(probed, site.scope, output);
  const Expr set = cover(probed, "FiberSet", {held.level().coordinates()}, held.within({}), output);
  const Walker driver(*site.loop.sole_driver(), site.scope, output);
  const Range fiber = driver.within({});
  return ir::method(set, "count", i64, {driver.level().coordinates(), fiber.begin, fiber.end});
}

}  // namespace

Range chunk_range() { return {ir::builtin("task.begin", i64), ir::builtin("task.end", i64)}; }

std::optional<Range> chunk_of(const plan::Nest& nest, const plan::Loop& loop) {
  return nest.parallel && nest.parallel->variable == loop.variable ? std::optional(chunk_range()) : std::nullopt;
}

Expr is_whole_block(const plan::Loop& loop, const Scope& scope, Arguments& arguments) {
  const Variable& offset = loop.variable;
  if (loop.fills_block) return ir::constant(true);
  return ir::less(scope.block_start(offset) + (offset.block - 1), arguments.extent(offset.index));
}

void emit_loop(const LoopSite& site, const plan::Term& term, Output& output, const InScope& body) {
  LoopEmitter(site.loop, site.chunk, site.scope, output, body).emit(term, site.is_innermost);
}

ir::Expr trip_bound(const LoopSite& site, Output& output) {
  plan::Loop driven = site.loop;
  std::erase_if(driven.visits, [](const plan::Visit& visit) { return visit.how != How::drives; });
  return LoopEmitter(driven, site.chunk, site.scope, output, {}).driven_positions();
}

void for_each_word(const LoopSite& site, Output& output, const std::function<void(const Expr&, const Expr&)>& body) {
  const DigestedFiber fiber = digested_fiber(*site.loop.sole_driver(), site.scope, output);
  output.code.count("word_at", fiber.range.begin, output.code.let_index("words_end", fiber.range.end),
                    [&](const Expr& at) { body(fiber.words[at], fiber.masks[at]); }, {.fiber = {.is_short = true}});
}

void count_common_coordinates(const LoopSite& site, const Expr& tally, Output& output) {
  if (site.loop.intersects) return output.code.increment(tally, count_in_registers(site, output));
  const DigestedFiber own = digested_fiber(*site.loop.sole_driver(), site.scope, output);
  ir::Exprs arguments = {own.words, own.masks, own.range.begin, own.range.end};
  for (const plan::Visit& visit : site.loop.visits) {
    if (visit.how != How::looks_up) continue;
    const DigestedFiber fiber = digested_fiber(visit, site.scope, output);
    arguments.push_back(cover(visit, "FiberBits", {fiber.words, fiber.masks}, fiber.range, output));
  }
  output.code.increment(tally, ir::call("count_common", i64, std::move(arguments)));
}

}  // namespace tulle::lower
