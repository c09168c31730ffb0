#include "tests/random/generator/program.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

namespace tulle::tests {
namespace {

// clang-format off
constexpr std::array spellings = {
    "", "", "",
    "+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "&&", "||",
    "-", "!",
    "min", "max", "pow", "abs", "sqrt", "exp", "log", "tanh", "conj", "real", "imag", "select", "pattern",
    "sum", "prod", "min", "max", "any", "all"};
// clang-format on
static_assert(spellings.size() == static_cast<std::size_t>(Op::all_over) + 1);

const char* spelling(Op op) { return spellings.at(static_cast<std::size_t>(op)); }

enum Tightness : std::uint8_t { disjunction, conjunction, comparison, term, factor, prefix, primary };

Tightness tightness(Op op) {
  if (op == Op::either) return disjunction;
  if (op == Op::both) return conjunction;
  if (is_comparison(op)) return comparison;
  if (op == Op::add || op == Op::subtract) return term;
  if (op == Op::multiply || op == Op::divide) return factor;
  return op == Op::negate || op == Op::logical_not ? prefix : primary;
}

std::string text(const ProgramModel& program, const Node& node, int at_least = disjunction) {
  const int own = tightness(node.op);
  if (own < at_least) return "(" + text(program, node) + ")";
  const auto operand = [&](int which, int needed = disjunction) { return text(program, node.operands[which], needed); };
  const std::string indices = fmt::format("{}", fmt::join(node.indices, ","));
  if (node.op == Op::access) return program.tensors[node.tensor].name + (indices.empty() ? "" : "(" + indices + ")");
  if (node.op == Op::index) return node.indices;
  if (node.op == Op::literal) return fmt::format("{:.{}f}", node.number, node.is_real_literal ? 1 : 0);
  if (own == prefix) return spelling(node.op) + operand(0, primary);
  if (own < prefix) {
    return fmt::format("{} {} {}", operand(0, own == comparison ? term : own), spelling(node.op), operand(1, own + 1));
  }
  if (is_reduction(node.op)) {
    const std::string stored = node.operands.size() > 1 ? " in " + operand(1) : "";
    return fmt::format("{}[{}{}]({})", spelling(node.op), indices, stored, operand(0));
  }
  std::vector<std::string> arguments;
  for (const Node& argument : node.operands) arguments.push_back(text(program, argument));
  return fmt::format("{}({})", spelling(node.op), fmt::join(arguments, ", "));
}

}  // namespace

Indices without(Indices indices, const Indices& removed) {
  std::erase_if(indices, [&](char index) { return removed.find(index) != Indices::npos; });
  return indices;
}

Indices free_indices(const Node& node) {
  Indices used;
  for (const Node& operand : node.operands) used += without(free_indices(operand), used);
  if (is_reduction(node.op)) return without(used, node.indices);
  for (const char index : node.indices) used += without({index}, used);
  return used;
}

Indices subscripts(const Node& node) {
  Indices found = node.op == Op::access ? node.indices : "";
  for (const Node& operand : node.operands) found += subscripts(operand);
  return found;
}

std::string notation(const ProgramModel& program) {
  std::vector<std::string> statements;
  for (const auto& [result, update, value] : program.statements) {
    statements.push_back(
        fmt::format("{} {}= {}", text(program, result), update ? spelling(*update) : "", text(program, value)));
  }
  return fmt::format("{}", fmt::join(statements, "; "));
}

}  // namespace tulle::tests
