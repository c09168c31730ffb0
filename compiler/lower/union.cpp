#include "compiler/lower/union.hpp"

#include "compiler/lower/values.hpp"
#include "compiler/lower/walker.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;

class UnionEmitter {
 public:
  UnionEmitter(const plan::Nest& nest, Arguments& arguments) : nest_(nest), output_{arguments} {
    Expr fibers_in_trip = 1;
    for (const plan::Variable& level : std::span(result_.variables).subspan(1, last_ - 1))
      fibers_in_trip = fibers_in_trip * arguments.size(level);
    const Range trips = chunk_.value_or(Range{0, arguments.size(nest.loops[0].variable)});
    fibers_ = {trips.begin * fibers_in_trip, trips.end * fibers_in_trip};
    const ir::Exprs setup = {task(), std::ssize(visits_), fibers_.begin, fibers_.end,
                             arguments.size(nest.loops.back().variable)};
    united_ = code_.object("united", "auto", ir::call("Union", i64, setup));
  }

  ir::Block emit(Pass pass) && {
    if (pass == Pass::count) count();
    else code_.branch(ir::method(united_, "open_notes", boolean, {0}), [&] { compute(); });
    return arguments_.declared_before(std::move(code_).finish());
  }

 private:
  bool lists_fibers(const plan::Access& access) const { return !access.kind(last_ - 1).full; }
  bool has_positions(const plan::Access& access) const { return access.kind(last_).has_positions; }

  /// The positions of the chunk's fibers in the level above the last.
  Range parents_of(const plan::AccessPtr& access) {
    const plan::Visit first{access, 0};
    return lists_fibers(*access) ? Walker(first, {}, output_).within(chunk_) : fibers_;
  }

  /// Indexed by the fibers' coordinates.
  Expr positions_of(const plan::AccessPtr& access, int block) {
    const plan::Operand& operand = *access->operand;
    if (!lists_fibers(*access)) return arguments_.positions(operand, last_);
    const Range parents = parents_of(access);
    ir::Exprs setup = {united_, block, arguments_.coordinates(operand, 0), parents.begin, parents.end};
    if (has_positions(*access)) setup.push_back(arguments_.positions(operand, last_));
    return code_.object(operand.name + "_starts", "const auto", ir::call("filled_in", i64, std::move(setup)));
  }

  void count() {
    ir::Exprs parts = {united_};
    for (const plan::Visit& visit : visits_) {
      // The merge has the first block of the scratch.
      const Expr positions = positions_of(visit.access, static_cast<int>(parts.size()));
      parts.push_back(ir::call("Fibers", i64, {positions, arguments_.coordinates(*visit.access->operand, last_)}));
    }
    code_.increment(entries_, ir::call("count_union", i64, std::move(parts)));
    if (!lists_fibers(result_) || !has_positions(result_)) return;
    code_.branch(ir::apply(ir::Op::logical_not, {ir::builtin("task.out_of_memory", boolean)}),
                 [&] { code_.increment(counts_[0], ir::method(united_, "count_fibers", i64)); });
  }

  /// Writes the result's levels but for its last coordinates, after its `first` entries.
  void delimit(const Expr& first) {
    const plan::Operand& result = *result_.operand;
    const bool counts_fibers = lists_fibers(result_) && has_positions(result_);
    const Expr listed = counts_fibers ? code_.var("listed", counts_[0]) : Expr();
    const Expr fiber = ir::variable(result_.variables[last_ - 1].index.name, i64);
    const Range keys{ir::variable("from", i64), ir::variable("to", i64)};
    code_.callback(ir::method(united_, "for_fibers", i64), {fiber, keys.begin, keys.end}, [&] {
      const auto end_fiber = [&](const Expr& parent) {
        code_.assign(arguments_.positions(result, last_)[parent + 1], first + keys.end);
      };
      if (!lists_fibers(result_)) return end_fiber(fiber);
      const Expr coordinates = arguments_.coordinates(result, 0);
      const auto list = [&](const Expr& at) { code_.assign(coordinates[at], ir::cast(fiber, coordinates->type)); };
      if (!counts_fibers) return code_.count("at", first + keys.begin, first + keys.end, list);
      code_.branch(ir::less(keys.begin, keys.end), [&] {
        list(listed);
        end_fiber(listed);
        code_.increment(listed, 1);
      });
    });
    if (counts_fibers) code_.assign(counts_[0], listed);
  }

  /// Null for an operand whose values are not stored.
  Expr spread_values(const plan::AccessPtr& access, std::int64_t number) {
    const plan::Operand& operand = *access->operand;
    if (operand.format().explicit_value()) return {};
    const Range parents = parents_of(access);
    const auto start = [&](const Expr& parent) {
      return has_positions(*access) ? arguments_.positions(operand, last_)[parent] : parent;
    };
    const ir::Exprs setup = {united_, number, arguments_.values(operand), start(parents.begin), start(parents.end)};
    return code_.object(operand.name + "_spread", "auto", ir::call("Spread", operand.layout.type, setup));
  }

  void compute() {
    const plan::Operand& result = *result_.operand;
    const Expr first = code_.let("first", entries_);
    delimit(first);
    Scope outer;
    load_resolved_values(nest_.body, outer, arguments_, code_);
    ir::Exprs spreads;
    for (const plan::Visit& visit : visits_) spreads.push_back(spread_values(visit.access, std::ssize(spreads)));
    const Range step{ir::variable("from", i64), ir::variable("to", i64)};
    const ir::Exprs level = {arguments_.coordinates(result, last_), first};
    code_.callback(ir::method(united_, "append", i64, level), {step.begin, step.end}, [&] {
      for (const Expr& spread : spreads) {
        if (spread) code_.evaluate(ir::method(spread, "read", i64, {step.begin, step.end}));
      }
      code_.count("at", step.begin, step.end, [&](const Expr& at) {
        const Scope scope = arrive(at, at - step.begin, spreads, outer);
        code_.assign(arguments_.values(result)[first + at], value_of(*nest_.body, scope, arguments_));
      });
    });
    code_.increment(entries_, ir::method(united_, "count", i64));
  }

  Scope arrive(const Expr& at, const Expr& place, const ir::Exprs& spreads, Scope scope) {
    for (int number = 0; number < std::ssize(visits_); ++number) {
      const plan::AccessPtr& access = visits_[number].access;
      const std::string& name = access->operand->name;
      Cursor& cursor = scope.cursor(*access);
      cursor.level = access->level_count();
      cursor.present = code_.let(name + "_found", ir::method(united_, "has", boolean, {number, at}));
      if (!spreads[number]) continue;
      const Expr stored = code_.let(name + "_value", ir::method(spreads[number], "at", spreads[number]->type, {place}));
      cursor.value = ir::select(cursor.present, stored, ir::constant(plan::make_read(access)->fill));
    }
    scope.assume(presence(*nest_.body->support, scope, arguments_));
    return scope;
  }

  const plan::Nest& nest_;
  Output output_;
  Arguments& arguments_ = output_.arguments;
  ir::Builder& code_ = output_.code;
  const plan::Access& result_ = *nest_.result;
  const std::vector<plan::Visit>& visits_ = nest_.loops.back().visits;
  int last_ = result_.level_count() - 1;
  std::optional<Range> chunk_ = chunk_of(nest_, nest_.loops[0]);
  Expr counts_ = ir::builtin("task.counts", i64);
  Expr entries_ = counts_[has_positions(result_) ? last_ : 0];
  Range fibers_;
  Expr united_;
};

}  // namespace

ir::Block lower_union(const plan::Nest& nest, Pass pass, Arguments& arguments) {
  return UnionEmitter(nest, arguments).emit(pass);
}

}  // namespace tulle::lower
