// Both passes keep the next free position of each sparse level. A position is taken only once something is stored
// under it, so the result has no empty fibers. The runtime fills in the ends of fibers that are never reached.
#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <tulle/kernel/hashed_fiber.hpp>

#include "compiler/lower/values.hpp"
#include "compiler/lower/walker.hpp"
#include "compiler/lower/writer.hpp"
#include "compiler/plan/assembly.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;
using plan::Write;
using Body = ir::Builder::Body;

class AppendingWriter final : public Writer {
 public:
  AppendingWriter(const plan::Nest& nest, Pass pass, Output& output)
      : nest_(nest),
        result_(*nest.result),
        operand_(*result_.operand),
        counting_(pass == Pass::count),
        output_(output),
        arguments_(output.arguments),
        code_(output.code),
        last_(result_.sparse_depth - 1),
        counts_(result_.level_count()) {}

  void around(int depth, const Scope& scope, const Body& inner) override {
    const Body contents = [&] {
      if (nest_.write != Write::workspace || depth != last_) inner();
      else if (counting_ && nest_.counts_an_upper_bound) count_mask(scope);
      else gather(scope, inner);
    };
    const int looped_levels = nest_.write == Write::assembled ? last_ + 1 : last_;
    if (depth == 0) keep_counts(contents);
    else if (gathers_blocks() && nest_.loops[depth - 1].variable == result_.variables[last_]) open_block(scope, inner);
    else if (nest_.write != Write::collected && depth <= looped_levels) open(depth - 1, scope, contents);
    else if (depth + 1 == std::ssize(nest_.loops) && scatters()) tell_tables_apart(inner);
    else inner();
  }

  bool prepare(const LoopSite& site) override {
    if (site.loop.is_digested()) code_.branch(is_marked_, [&] { mark_fiber(site); });
    if (!counting_ || !nest_.counts_an_upper_bound) return true;
    code_.increment(count_of(last_), trip_bound(site, output_));
    return false;
  }

  void write(const Scope& scope, const Expr& value) override {
    if (gathers_blocks()) {
      code_.assign(block_[position_below(0, result_, last_ + 1, scope, arguments_)], value, nest_.accumulator);
    } else if (nest_.write == Write::workspace) {
      const Expr coordinate = scope.coordinate(result_.variables[last_]);
      if (!nest_.loops.back().is_digested()) {
        code_.branch(is_marked_, [&] { code_.evaluate(ir::method(workspace_, "mark", i64, {coordinate})); });
      }
      if (!counting_) code_.assign(cell_of(coordinate), value, nest_.accumulator);
    } else if (last_ + 1 == result_.level_count()) {
      append_entry(scope, value);
    } else {
      const Expr position = position_below(parent_, result_, last_ + 1, scope, arguments_);
      if (!counting_) code_.assign(arguments_.values(operand_)[position], value, nest_.accumulator);
      use_parent();
    }
  }

 private:
  bool gathers_blocks() const { return nest_.write == Write::workspace && last_ + 1 < result_.level_count(); }

  /// Unless a digest marks the coordinates, the last loop has more to do than to update cells.
  bool scatters() const {
    return nest_.write == Write::workspace && !counting_ && nest_.loops.back().scatters &&
           nest_.loops.back().is_digested();
  }

  /// Updates can be batched only in the table with a cell for each coordinate, since a hash table moves its cells.
  void tell_tables_apart(const Body& inner) {
    const Expr is_hashed = ir::method(workspace_, "is_hashed", boolean);
    code_.branch(ir::apply(ir::Op::logical_not, {is_hashed}), [&] {
      cells_ = code_.object("cells", "auto* const", ir::method(workspace_, "table", nest_.body->type));
      inner();
      cells_ = {};
    });
    code_.branch(is_hashed, inner);
  }

  Expr cell_of(const Expr& coordinate) const {
    return cells_ ? cells_[coordinate] : ir::method(workspace_, "at", nest_.body->type, {coordinate});
  }

  /// The levels of a COO run share the count of the first.
  int head_of(int level) const { return result_.kind(level).shares_parent ? head_of(level - 1) : level; }
  const Expr& count_of(int level) const { return counts_[head_of(level)]; }
  std::string name(std::string_view role, int level) const {
    return fmt::format("{}_{}{}", operand_.name, role, level);
  }

  void keep_counts(const Body& inner) {
    const Expr shared = ir::builtin("task.counts", i64);
    for (int level = 0; level <= last_; ++level) {
      if (result_.kind(level).has_positions) counts_[level] = code_.var(name("count", level), shared[level]);
    }
    inner();
    for (int level = 0; level <= last_; ++level) {
      if (result_.kind(level).has_positions) code_.assign(shared[level], counts_[level]);
    }
  }

  void open(int level, const Scope& scope, const Body& inner) {
    if (level + 1 == result_.level_count() || result_.kind(level + 1).shares_parent) return inner();
    const plan::Variable& variable = result_.variables[level];
    const Expr outer_parent = parent_;
    if (result_.kind(level).full) {
      parent_ = parent_ * arguments_.size(variable) + scope.coordinate(variable);
      delimit(level + 1, inner);
    } else {
      parent_ = count_of(level);
      const Expr outer_use = std::exchange(is_used_, code_.var(name("is_used", level), ir::constant(false)));
      delimit(level + 1, inner);
      code_.branch(std::exchange(is_used_, outer_use), [&] { take_position(level, scope); });
    }
    parent_ = outer_parent;
  }

  /// Records where the fiber that `inner` appends to `level` ends.
  void delimit(int level, const Body& inner) {
    if (counting_ || !result_.kind(level).has_positions) return inner();
    const Expr begin = code_.let(name("begin", level), counts_[level]);
    inner();
    // An empty fiber under a sparse parent may have no place in the positions.
    const Expr has_place = is_used_ ? ir::less(begin, counts_[level]) : ir::constant(true);
    code_.branch(has_place, [&] { code_.assign(arguments_.positions(operand_, level)[parent_ + 1], counts_[level]); });
  }

  void take_position(int level, const Scope& scope) {
    for (int member = head_of(level); member <= level && !counting_; ++member) {
      const Expr coordinates = arguments_.coordinates(operand_, member);
      code_.assign(coordinates[count_of(level)],
                   ir::cast(scope.coordinate(result_.variables[member]), coordinates->type));
    }
    code_.increment(count_of(level), 1);
    use_parent();
  }

  void append_entry(const Scope& scope, const Expr& value) {
    if (!counting_) code_.assign(arguments_.values(operand_)[count_of(last_)], value);
    take_position(last_, scope);
  }

  void append_block(const Scope& scope, const Expr& block) {
    const std::int64_t cells = plan::block_cells(result_);
    code_.count("cell", 0, cells, [&](const Expr& cell) {
      code_.assign(arguments_.values(operand_)[count_of(last_) * cells + cell], block[cell]);
    });
    take_position(last_, scope);
  }

  void open_block(const Scope& scope, const Body& inner) {
    const Expr coordinate = scope.coordinate(result_.variables[last_]);
    code_.evaluate(ir::method(workspace_, "mark", i64, {coordinate}));
    if (counting_) return;
    block_ = code_.object("block", "auto* const", ir::method(workspace_, "cells", nest_.body->type, {coordinate}));
    inner();
  }

  void use_parent() {
    if (is_used_) code_.assign(is_used_, ir::constant(true));
  }

  void mark_fiber(const LoopSite& site) {
    for_each_word(site, output_, [&](const Expr& word, const Expr& bits) {
      code_.evaluate(ir::method(workspace_, "mark", i64, {ir::call("Marks", i64, {word, bits})}));
    });
  }

  void count_mask(const Scope& scope) {
    const plan::Visit visit{plan::enclosing_mask(nest_), last_};
    const Range fiber = Walker(visit, scope, output_).within({});
    code_.increment(count_of(last_), fiber.end - fiber.begin);
  }

  void gather(Scope scope, const Body& inner) {
    const Type type = nest_.body->type;
    const plan::Variable& variable = result_.variables[last_];
    Expr identity = ir::constant(notation::identity(*nest_.accumulator, type));
    std::string held(to_string(type));
    if (gathers_blocks() && !counting_) {
      identity = ir::call(fmt::format("repeated<{}>", plan::block_cells(result_)), type, {identity});
      held = fmt::format("Array<{}, {}>", held, plan::block_cells(result_));
    }
    const auto object = [&](std::string name, std::string_view kind, ir::Exprs setup) {
      return output_.prologue.object(std::move(name), "auto",
                                     ir::call(fmt::format("{}<{}>", kind, held), type, std::move(setup)));
    };
    const Expr overflow = object("overflow", "Overflow", {task(), output_.scratch_blocks, identity});
    output_.scratch_blocks += kernel::HashedFiber<double>::blocks;
    // Both passes share the scratch blocks, and each kind leaves its own as it expects to find it.
    const bool tallies = counting_ && !nest_.loops.back().is_digested();
    const int block = output_.scratch_blocks + (tallies ? 1 : 0);
    output_.scratch_blocks += 2;
    workspace_ = object("workspace", tallies ? "Tally" : "Workspace",
                        {task(), block, arguments_.size(variable), identity, overflow});
    // Under a sparse parent, a fiber's place is not known until it proves to have entries.
    const bool may_refill =
        !counting_ && !nest_.warps && !is_used_ && result_.kind(last_).has_positions && !gathers_blocks();
    const Expr refills = may_refill
                             ? output_.prologue.let("refills", ir::method(workspace_, "can_refill", boolean, {task()}))
                             : ir::constant(false);
    is_marked_ = may_refill ? ir::apply(ir::Op::logical_not, {refills}) : ir::constant(true);
    inner();
    if (counting_) {
      const Expr gathered = code_.let("gathered", ir::method(workspace_, "take_count", i64));
      code_.increment(count_of(last_), gathered);
      return code_.branch(ir::less(0, gathered), [&] { use_parent(); });
    }
    code_.branch(refills, [&] { refill(); });
    const ir::Exprs entry = {ir::variable(variable.index.name, i64), ir::variable("value", type)};
    scope.bind(variable, entry[0]);
    code_.branch(is_marked_, [&] {
      code_.callback(ir::method(workspace_, "drain", type), entry,
                     [&] { gathers_blocks() ? append_block(scope, entry[1]) : append_entry(scope, entry[1]); });
    });
  }

  void refill() {
    const Expr end = code_.let_index(name("end", last_), arguments_.positions(operand_, last_)[parent_ + 1]);
    const auto take = [&](const Expr& at) {
      const Expr coordinate = arguments_.coordinates(operand_, last_)[at];
      code_.assign(arguments_.values(operand_)[at], ir::method(workspace_, "take", nest_.body->type, {coordinate}));
    };
    code_.count(name("at", last_), count_of(last_), end, take, {.fiber = {.is_short = true}});
    code_.assign(count_of(last_), end);
  }

  const plan::Nest& nest_;
  const plan::Access& result_;
  const plan::Operand& operand_;
  bool counting_;
  Output& output_;
  Arguments& arguments_;
  ir::Builder& code_;
  int last_;  ///< The last sparse level.
  ir::Exprs counts_;
  Expr parent_ = 0;  ///< The position in the level above the one being written.
  Expr is_used_;     ///< Whether anything is stored under the nearest sparse level above; null if there is none.
  Expr workspace_;
  Expr cells_;      ///< Of the workspace, where it is known to have one for each coordinate.
  Expr block_;      ///< The cells in the workspace of the block that the loops are in.
  Expr is_marked_;  ///< Whether the workspace has to find out the coordinates.
};

}  // namespace

std::unique_ptr<Writer> make_appending_writer(const plan::Nest& nest, Pass pass, Output& output) {
  return std::make_unique<AppendingWriter>(nest, pass, output);
}

}  // namespace tulle::lower
