#include "compiler/ir/runs.hpp"

#include <algorithm>

namespace tulle::ir {

Block in_groups(Stmt loop, const Expr& header, const Expr& result) {
  using Kind = Stmt::Kind;
  const Expr& coordinates = loop.schedule.fiber.runs;
  const auto read = std::ranges::find_if(loop.body, [&](const Stmt& stmt) {
    return coordinates.node() != nullptr && stmt.kind == Kind::declare && !stmt.target->is_mutable &&
           same(stmt.value, coordinates[loop.target]);
  });
  if (read == loop.body.end()) {
    return block_of(
        {.kind = Kind::callback, .value = header, .parameters = {loop.target, result}, .body = std::move(loop.body)});
  }
  const Exprs parameters = {loop.target, read->target, result};
  loop.body.erase(read);
  const Expr trip = variable(parameters[1]->name + "_trip", result->type);
  Exprs arguments = header->operands;
  arguments.push_back(call("InRuns", result->type, {coordinates, trip}));
  return {{.kind = Kind::closure, .target = trip, .parameters = parameters, .body = std::move(loop.body)},
          {.value = call(header->name, header->type, std::move(arguments))}};
}

}  // namespace tulle::ir
