#include "compiler/lower/union.hpp"

#include "compiler/lower/values.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;

class UnionEmitter {
 public:
  UnionEmitter(const plan::Nest& nest, Arguments& arguments) : nest_(nest), arguments_(arguments) {
    Expr fibers_in_trip = 1;
    for (const plan::Variable& level : std::span(nest.result->variables).subspan(1, level_ - 1))
      fibers_in_trip = fibers_in_trip * arguments.size(level);
    const Range trips = nest.parallel ? chunk_range() : Range{0, arguments.size(nest.loops[0].variable)};
    const ir::Exprs setup = {task(), std::ssize(visits_), trips.begin * fibers_in_trip, trips.end * fibers_in_trip,
                             arguments.size(nest.loops.back().variable)};
    united_ = code_.object("united", "auto", ir::call("Union", i64, setup));
  }

  ir::Block emit(Pass pass) && {
    if (pass == Pass::count) count();
    else code_.branch(ir::method(united_, "open_notes", boolean, {0}), [&] { compute(); });
    return arguments_.declared_before(std::move(code_).finish());
  }

 private:
  void count() {
    ir::Exprs parts = {united_};
    for (const plan::Visit& visit : visits_) {
      const plan::Operand& operand = *visit.access->operand;
      parts.push_back(
          ir::call("Fibers", i64, {arguments_.positions(operand, level_), arguments_.coordinates(operand, level_)}));
    }
    code_.increment(entries_, ir::call("count_union", i64, std::move(parts)));
  }

  /// Null for each operand whose values are not stored.
  ir::Exprs spread_values() {
    ir::Exprs spreads;
    for (const plan::Visit& visit : visits_) {
      const plan::Operand& operand = *visit.access->operand;
      const Expr number = std::ssize(spreads);
      Expr& spread = spreads.emplace_back();
      if (operand.format().explicit_value()) continue;
      const ir::Exprs setup = {united_, number, arguments_.positions(operand, level_), arguments_.values(operand)};
      spread = code_.object(operand.name + "_spread", "auto", ir::call("Spread", operand.layout.type, setup));
    }
    return spreads;
  }

  void compute() {
    const plan::Operand& result = *nest_.result->operand;
    const Expr first = code_.let("first", entries_);
    const ir::Exprs spreads = spread_values();
    const Range step{ir::variable("from", i64), ir::variable("to", i64)};
    const ir::Exprs level = {arguments_.positions(result, level_), arguments_.coordinates(result, level_), first};
    code_.callback(ir::method(united_, "append", i64, level), {step.begin, step.end}, [&] {
      for (const Expr& spread : spreads) {
        if (spread) code_.evaluate(ir::method(spread, "read", i64, {step.begin, step.end}));
      }
      code_.count("at", step.begin, step.end, [&](const Expr& at) {
        const Scope scope = arrive(at, at - step.begin, spreads);
        code_.assign(arguments_.values(result)[first + at], value_of(*nest_.body, scope, arguments_));
      });
    });
    code_.increment(entries_, ir::method(united_, "count", i64));
  }

  Scope arrive(const Expr& at, const Expr& place, const ir::Exprs& spreads) {
    Scope scope;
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
    return scope;
  }

  const plan::Nest& nest_;
  Arguments& arguments_;
  const std::vector<plan::Visit>& visits_ = nest_.loops.back().visits;
  int level_ = nest_.result->level_count() - 1;
  Expr entries_ = ir::builtin("task.counts", i64)[level_];
  ir::Builder code_;
  Expr united_;
};

}  // namespace

ir::Block lower_union(const plan::Nest& nest, Pass pass, Arguments& arguments) {
  return UnionEmitter(nest, arguments).emit(pass);
}

}  // namespace tulle::lower
