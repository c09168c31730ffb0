#include "compiler/lower/nest.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "compiler/lower/panels.hpp"
#include "compiler/lower/union.hpp"
#include "compiler/lower/values.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;
using ir::Op;
using plan::Term;

class NestEmitter {
 public:
  NestEmitter(const plan::Nest& nest, Pass pass, Arguments& arguments)
      : nest_(nest), pass_(pass), output_{arguments, pass == Pass::count} {}

  ir::Block emit() && {
    const bool locates = nest_.write == plan::Write::located || nest_.write == plan::Write::shared;
    const std::unique_ptr<Writer> writer =
        locates ? make_locating_writer(nest_, output_) : make_appending_writer(nest_, pass_, output_);
    const InScope write = [&](const Scope& scope) {
      const Expr value = pass_ == Pass::count ? Expr() : value_of(*nest_.body, scope, output_.arguments);
      writer->write(scope, panels_.suspend(scope, value));
    };
    const Descent descent{nest_.body, nest_.loops, write, writer.get(),
                          nest_.write != plan::Write::located || nest_.background};
    writer->around(0, {}, [&] { settle(descent, 0, nest_.prologue, {}); });
    ir::Block block = std::move(output_.prologue).finish();
    std::ranges::move(std::move(output_.code).finish(), std::back_inserter(block));
    return output_.arguments.declared_before(std::move(block));
  }

 private:
  /// Loops around one expression: the nest's own, or a reduction's.
  struct Descent {
    const plan::TermPtr& term;
    const std::vector<plan::Loop>& loops;
    const InScope& innermost;
    Writer* writer = nullptr;
    bool skips_absent = true;
    Expr tally;  ///< Of the places that a reduction has reached.
  };

  /// Continues inside the first `depth` loops: computes the reductions that are due, then opens the next loop.
  void settle(const Descent& descent, int depth, const std::vector<plan::Reduction>& reductions, const Scope& outer) {
    where_present(descent, outer, [&](Scope scope) {
      if (!reductions.empty() || depth < std::ssize(descent.loops))
        load_resolved_values(descent.term, scope, output_.arguments, code_);
      for (const plan::Reduction& reduction : reductions) reduce(reduction, scope);
      where_present(descent, scope, [&](const Scope& ready) {
        if (depth == std::ssize(descent.loops)) return descent.innermost(ready);
        const InScope open = [&](const Scope& inside) { tell_edges_apart(descent, depth, inside); };
        if (panels_.repeats(descent.loops[depth])) panels_.for_each(ready, open);
        else open(ready);
      });
    });
  }

  /// The blocks at the edge of the shape get a copy of their loops, so that the others are spared its checks.
  void tell_edges_apart(const Descent& descent, int depth, const Scope& scope) {
    Expr is_inside = ir::constant(true);
    if (depth == 0 || !descent.loops[depth - 1].is_unrolled_block()) {
      for (const plan::Loop& loop : std::span(descent.loops).subspan(depth)) {
        if (!loop.is_unrolled_block()) break;
        is_inside = is_inside && is_whole_block(loop, scope, output_.arguments);
      }
    }
    if (is_inside.is_true()) return open_loop(descent, depth, scope);
    Scope inside = scope;
    inside.assume(is_inside);
    const Expr is_usual = code_.let("is_inside", ir::call("usually", boolean, {is_inside}));
    code_.branch(is_usual, [&] { open_loop(descent, depth, inside); });
    code_.branch(ir::apply(Op::logical_not, {is_usual}), [&] { open_loop(descent, depth, scope); });
  }

  void open_loop(const Descent& descent, int depth, Scope scope) {
    const plan::Loop& loop = descent.loops[depth];
    panels_.enter(loop, scope);
    const bool is_last = depth + 1 == std::ssize(descent.loops);
    const LoopSite site{loop, scope, range_of(loop, *descent.term), is_last && loop.reductions.empty()};
    if (is_last && descent.writer != nullptr && !descent.writer->prepare(site)) return;
    if ((loop.is_digested() || loop.intersects) && descent.tally.node() != nullptr)
      return count_common_coordinates(site, descent.tally, output_);
    emit_loop(site, *descent.term, output_, [&](const Scope& inside) {
      const ir::Builder::Body rest = [&] { settle(descent, depth + 1, loop.reductions, inside); };
      if (descent.writer != nullptr) descent.writer->around(depth + 1, inside, rest);
      else rest();
    });
  }

  std::optional<Range> range_of(const plan::Loop& loop, const Term& term) {
    if (panels_.bounds(loop)) return panels_.range_of(loop);
    if (std::optional<Range> chunk = chunk_of(nest_, loop)) return chunk;
    // If every trip finds the same entries, and adds none of its own to the result, one is enough to count them.
    const plan::Index& index = loop.variable.index;
    const bool decides = contains(term.support->indices, index) || contains(nest_.result->pattern_indices, index);
    if (pass_ != Pass::count || decides || nest_.write == plan::Write::collected) return std::nullopt;
    return Range{0, ir::min(1, output_.arguments.size(loop.variable))};
  }

  void where_present(const Descent& descent, Scope scope, const InScope& body) {
    const Expr present =
        descent.skips_absent ? presence(*descent.term->support, scope, output_.arguments) : ir::constant(true);
    if (!present.is_true()) scope.assume(present);
    code_.branch(present, [&] { body(std::move(scope)); });
  }

  void reduce(const plan::Reduction& reduction, Scope& scope) {
    const Term& term = *reduction.term;
    const std::string suffix = "_" + plan::names_of(term.indices, "");
    const Reduced start =
        panels_.carries(reduction) ? panels_.resume(scope) : Reduced{ir::constant(term.fill), ir::constant(false)};
    const Expr total = code_.var(std::string(notation::describe(term.op).reduction) + suffix, start.value);
    const Expr found = code_.var("found" + suffix, start.found);
    const Expr visited = code_.var("visited" + suffix, 0);
    const bool is_count = reduction.is_count();
    const InScope accumulate = [&](const Scope& inside) {
      if (!is_count) code_.assign(total, value_of(*term.body(), inside, output_.arguments), term.op);
      if (!is_count) code_.assign(found, ir::constant(true));
      code_.increment(visited, 1);
    };
    settle({.term = term.body(), .loops = reduction.loops, .innermost = accumulate, .tally = visited}, 0, {}, scope);
    if (is_count) {
      code_.assign(total, ir::cast(visited, term.type));
      code_.assign(found, ir::less(0, visited));
    }
    if (term.folds_skipped()) fold_skipped(term, total, visited);
    scope.remember(term, {total, found});
    for (const plan::TermPtr& repeat : reduction.repeats) scope.remember(*repeat, {total, found});
  }

  void fold_skipped(const Term& term, const Expr& total, const Expr& visited) {
    ir::Exprs counts = {visited};
    for (const plan::Index& index : term.indices) counts.push_back(output_.arguments.extent(index));
    const Expr skipped = ir::call("skipped", i64, std::move(counts));
    const Expr fill = ir::constant(term.body()->fill);
    if (term.op == Op::add || term.op == Op::multiply) {
      code_.assign(total, ir::call(fmt::format("{}_skipped", notation::describe(term.op).function), term.type,
                                   {total, fill, skipped}));
    } else {
      code_.branch(ir::method(skipped, "any", boolean), [&] { code_.assign(total, fill, term.op); });
    }
  }

  const plan::Nest& nest_;
  Pass pass_;
  Output output_;
  ir::Builder& code_ = output_.code;
  Panels panels_{nest_, output_};
};

}  // namespace

ir::Block lower_nest(const plan::Nest& nest, Pass pass, Arguments& arguments) {
  return nest.unites ? lower_union(nest, pass, arguments) : NestEmitter(nest, pass, arguments).emit();
}

ir::Block lower_combination(const plan::Nest& nest) {
  const Type type = nest.body->type;
  ir::Builder code;
  const Expr total = code.object("total", "auto* const", result_pointer(type));
  const Expr partial = code.object("partial", "auto* const",
                                   ir::method(task(), fmt::format("buffer<const {}>", to_string(type)), type, {0}));
  const Expr end = code.let("end", chunk_range().end);
  code.count("at", chunk_range().begin, end,
             [&](const Expr& at) { code.assign(total[at], partial[at], nest.reducer()); });
  return std::move(code).finish();
}

}  // namespace tulle::lower
