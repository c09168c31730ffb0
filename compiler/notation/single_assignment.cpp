#include "compiler/notation/single_assignment.hpp"

#include <fmt/format.h>

namespace tulle::notation {
namespace {

using Renaming = std::map<std::string, std::string>;

const std::string& renamed(const Renaming& renaming, const std::string& name) {
  return renaming.contains(name) ? renaming.at(name) : name;
}

const Expr* find_subscripted(const std::vector<Expr>& accesses, const std::string& index) {
  const auto found =
      std::ranges::find_if(accesses, [&](const Expr& read) { return contains(index_names(read), index); });
  return found == accesses.end() ? nullptr : &*found;
}

/// Rewrites the value of one statement.
struct Renamer {
  const Renaming& versions;
  FreshNames& names;
  Names bound;
  std::vector<Expr> accesses;  ///< As they were written.

  void rename(Expr& expr, Renaming indices) {
    const Names written = index_names(expr);
    const bool reduces = expr.kind == Expr::Kind::reduce;
    for (IndexUse& index : expr.indices) {
      if (reduces)
        bound.push_back(indices[index.name] = contains(bound, index.name) ? names.take(index.name) : index.name);
      index.name = renamed(indices, index.name);
    }
    expr.tensor = renamed(versions, expr.tensor);
    for (Expr& operand : expr.operands) rename(operand, indices);
    for (const std::string& index : reduces ? written : Names()) {
      if (!find_subscripted(accesses_in(expr), indices.at(index)))
        keep_extent(expr.operands[0], index, indices.at(index));
    }
  }

  /// An index that subscripts nothing, as in `sum[j](1)`, had its extent through the name that it was written with.
  void keep_extent(Expr& term, const std::string& written, const std::string& index) {
    const Expr* source = find_subscripted(accesses, written);
    if (source == nullptr) return;
    Names cell = index_names(*source);
    for (std::string& each : cell) each = each == written ? index : names.take(each);
    term = term * anchor(pattern(access(renamed(versions, source->tensor), cell)), {index});
  }
};

void rename_value(Statement& statement, const Renaming& versions, FreshNames& names) {
  const Names cell = index_names(statement.result);
  Renamer renamer{versions, names, cell, accesses_in(statement.value)};
  // What is overwritten has the same shape.
  if (!statement.update && versions.contains(statement.result.tensor)) renamer.accesses.push_back(statement.result);
  renamer.rename(statement.value, {});
  for (const std::string& index : cell) {
    if (!find_subscripted(accesses_in(statement.value), index)) renamer.keep_extent(statement.value, index, index);
  }
}

}  // namespace

FreshNames::FreshNames(const Program& program) {
  for (const TensorUse& tensor : program.tensors) taken_.insert(tensor.name);
  for (const ShapeRules::Index& index : program.rules.indices) taken_.insert(index.name);
}

std::string FreshNames::take(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

SingleAssignment to_single_assignment(const Program& program, FreshNames& names) {
  SingleAssignment single;
  for (auto next = program.statements.begin(); Statement statement : program.statements) {
    const std::string tensor = statement.result.tensor;
    rename_value(statement, single.latest, names);
    const auto overwrites = [&](const Statement& later) { return later.result.tensor == tensor; };
    const bool is_last = std::none_of(++next, program.statements.end(), overwrites);
    const bool keeps_name = is_last && !program.tensors[program.tensor_number(tensor)].is_read;
    const std::string version = keeps_name ? tensor : names.take(tensor);
    if (statement.update) {
      const Names cell = distinct_subscripts(statement.result, names);
      single.statements.push_back({access(version, cell), std::nullopt, access(renamed(single.latest, tensor), cell)});
    }
    statement.result.tensor = single.latest[tensor] = version;
    single.origins[version] = tensor;
    single.statements.push_back(std::move(statement));
  }
  return single;
}

Names distinct_subscripts(const Expr& access, FreshNames& names) {
  Names cell;
  for (const IndexUse& index : access.indices) {
    cell.push_back(contains(cell, index.name) ? names.take(index.name) : index.name);
  }
  return cell;
}

}  // namespace tulle::notation
