#include "tests/random/generator/rules.hpp"

#include <algorithm>

namespace tulle::tests {
namespace {

Indices used_by(const Node& node, const Indices& indices) {
  return without(indices, without(indices, free_indices(node)));
}

/// What a statement's operands and operations ask of its type.
struct Needs {
  Type common = boolean;
  bool reals = false;
  bool indices = false;
  double largest_literal = 0;
};

void gather(const Node& node, const std::vector<Type>& types, Needs& needs) {
  const auto is_exact = [](const Node& side) {
    return side.op == Op::index || (side.op == Op::literal && !side.is_real_literal);
  };
  if (node.op == Op::pattern || (is_comparison(node.op) && std::ranges::all_of(node.operands, is_exact))) return;
  if (is_reduction(node.op)) return gather(node.operands[0], types, needs);
  if (node.op == Op::access) needs.common = common_type(needs.common, types[node.tensor]);
  if (node.op == Op::literal) needs.largest_literal = std::max(needs.largest_literal, node.number);
  needs.indices |= node.op == Op::index;
  needs.reals |= node.is_real_literal || (node.op >= Op::sqrt && node.op <= Op::tanh);
  for (const Node& operand : node.operands) gather(operand, types, needs);
}

}  // namespace

std::optional<Node> with_explicit_sums(Node node, const Indices& summed) {
  if (summed.empty()) return node;
  Indices stopped;
  switch (node.op) {
    case Op::add:
    case Op::subtract:
    case Op::negate: break;
    case Op::multiply:
    case Op::divide: stopped = used_by(node.operands[0], used_by(node.operands[1], summed)); break;
    case Op::access:
    case Op::index:
    case Op::pattern: stopped = summed; break;
    default: return std::nullopt;
  }
  const Indices entering = without(summed, stopped);
  if (node.op == Op::divide && !used_by(node.operands[1], entering).empty()) return std::nullopt;
  for (Node& operand : node.operands) {
    const std::optional<Node> placed = with_explicit_sums(operand, used_by(operand, entering));
    if (!placed) return std::nullopt;
    operand = *placed;
  }
  return stopped.empty() ? node : Node{Op::sum_over, {node}, stopped};
}

Type arithmetic_type(const Statement& statement, const std::vector<Type>& types) {
  Needs needs{.common = types[statement.result.tensor]};
  gather(statement.value, types, needs);
  if (needs.common == f16 || needs.common == bf16) return f32;
  if (is_real(needs.common) || is_complex(needs.common)) return needs.common;
  if (needs.reals) return f64;
  if (needs.common == u64) return u64;
  const bool literals_fit = Scalar(needs.largest_literal).cast(needs.common).as<double>() == needs.largest_literal;
  return needs.common == boolean || needs.indices || !literals_fit ? i64 : needs.common;
}

}  // namespace tulle::tests
