#include <fmt/format.h>

#include "compiler/notation/syntax.hpp"

namespace tulle::notation {
namespace {

std::string names_of(const std::vector<IndexUse>& indices) {
  std::string names;
  for (const IndexUse& index : indices) names += (names.empty() ? "" : ",") + index.name;
  return names;
}

/// Keeps the point of a real, which decides the type of arithmetic.
std::string literal_text(const Scalar& value) {
  const std::string text = tulle::to_string(value);
  return is_real(value.type()) && text.find_first_of(".ein") == std::string::npos ? text + ".0" : text;
}

Spelling spelling_of(const Expr& expr) {
  std::vector<Spelling> operands;
  for (const Expr& operand : expr.operands) operands.push_back(spelling_of(operand));
  switch (expr.kind) {
    case Expr::Kind::literal: return spell_number(literal_text(expr.value));
    case Expr::Kind::index: return {expr.indices[0].name};
    case Expr::Kind::access:
      return {expr.indices.empty() ? expr.tensor : fmt::format("{}({})", expr.tensor, names_of(expr.indices))};
    case Expr::Kind::apply: return spell(expr.op, operands);
    case Expr::Kind::reduce: break;
  }
  const std::string domain = operands.size() > 1 ? " in " + operands[1].text : "";
  return {fmt::format("{}[{}{}]({})", describe(expr.op).reduction, names_of(expr.indices), domain, operands[0].text)};
}

}  // namespace

std::string to_string(const Expr& expr) { return spelling_of(expr).text; }

std::string to_string(const Statement& statement) {
  return fmt::format("{} {}= {}", to_string(statement.result),
                     statement.update ? describe(*statement.update).symbol : "", to_string(statement.value));
}

}  // namespace tulle::notation
