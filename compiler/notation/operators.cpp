#include "compiler/notation/operators.hpp"

#include <array>
#include <cmath>
#include <limits>

#include <tulle/kernel/elementary.hpp>

#include "runtime/support/fail.hpp"

namespace tulle::notation {
namespace {

using enum Family;

constexpr auto table = std::to_array<Operator>({
    {Op::add, "+", "add", 2, 5, arithmetic, "sum"},
    {Op::subtract, "-", "subtract", 2, 5, arithmetic},
    {Op::multiply, "*", "multiply", 2, 6, arithmetic, "prod"},
    {Op::divide, "/", "divide", 2, 6, arithmetic},
    {Op::negate, "-", "negate", 1, unary_precedence, arithmetic},
    {Op::less, "<", "", 2, 4, comparison},
    {Op::less_equal, "<=", "", 2, 4, comparison},
    {Op::greater, ">", "", 2, 4, comparison},
    {Op::greater_equal, ">=", "", 2, 4, comparison},
    {Op::equal, "==", "", 2, 3, comparison},
    {Op::not_equal, "!=", "", 2, 3, comparison},
    {Op::logical_and, "&&", "", 2, 2, logic, "all"},
    {Op::logical_or, "||", "", 2, 1, logic, "any"},
    {Op::logical_not, "!", "", 1, unary_precedence, logic},
    {Op::min, "", "min", 2, atom_precedence, arithmetic, "min"},
    {Op::max, "", "max", 2, atom_precedence, arithmetic, "max"},
    {Op::abs, "", "abs", 1, atom_precedence, arithmetic},
    {Op::sqrt, "", "sqrt", 1, atom_precedence, transcendental},
    {Op::exp, "", "exp", 1, atom_precedence, transcendental},
    {Op::log, "", "log", 1, atom_precedence, transcendental},
    {Op::tanh, "", "tanh", 1, atom_precedence, transcendental},
    {Op::pow, "", "pow", 2, atom_precedence, arithmetic},
    {Op::conj, "", "conj", 1, atom_precedence, arithmetic},
    {Op::real, "", "real", 1, atom_precedence, arithmetic},
    {Op::imag, "", "imag", 1, atom_precedence, arithmetic},
    {Op::select, "", "select", 3, atom_precedence, special},
    {Op::pattern, "", "pattern", 1, atom_precedence, special},
    {Op::modulo, "%", "", 2, 6, arithmetic},
    {Op::cast, "", "convert", 1, atom_precedence, special},
    {Op::masked, "", "masked", 2, atom_precedence, special},
    {Op::densify, "", "densify", 1, atom_precedence, special},
});

template <class T>
std::optional<Scalar> fold_transcendental(Op op, T a) {
  if constexpr (!kernel::Integer<T>) {
    if (op == Op::sqrt) return kernel::sqrt(a);
    if (op == Op::exp) return kernel::exp(a);
    if (op == Op::log) return kernel::log(a);
    if (op == Op::tanh) return kernel::tanh(a);
  }
  throw InternalError("internal error: an operator cannot be folded in this type");
}

template <class T>
std::optional<Scalar> fold_typed(Op op, T a, T b) {
  switch (op) {
    case Op::add: return kernel::add(a, b);
    case Op::subtract: return kernel::subtract(a, b);
    case Op::multiply: return kernel::multiply(a, b);
    case Op::divide: {
      bool by_zero = false;
      const Scalar quotient = kernel::divide(a, b, by_zero);
      return by_zero ? std::nullopt : std::optional(quotient);
    }
    case Op::negate: return kernel::negate(a);
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    case Op::equal: return a == b;
    case Op::not_equal: return !(a == b);
    case Op::min: return kernel::min(a, b);
    case Op::max: return kernel::max(a, b);
    case Op::abs: return kernel::abs(a);
    case Op::pow: return kernel::pow(a, b);
    case Op::conj: return kernel::conj(a);
    case Op::real: return kernel::real(a);
    case Op::imag: return kernel::imag(a);
    default: return fold_transcendental(op, a);
  }
}

Scalar extreme(Type type, double sign) {
  const double infinity = sign * std::numeric_limits<double>::infinity();
  return Scalar(kernel::c128{infinity, infinity}).cast(type);  // Saturates in an integer type.
}

}  // namespace

const Operator& describe(Op op) { return table[static_cast<std::size_t>(op)]; }

std::span<const Operator> operators() { return std::span(table).first(static_cast<std::size_t>(Op::modulo)); }

Scalar identity(Op reducer, Type type) {
  if (reducer == Op::min) return extreme(type, 1);
  if (reducer == Op::max) return extreme(type, -1);
  return Scalar(reducer == Op::multiply || reducer == Op::logical_and).cast(type);
}

/// Truth values are 0 and 1, so that `any` is their maximum.
Duplicates rule_for(std::optional<Op> combiner) {
  switch (combiner.value_or(Op::add)) {
    case Op::multiply: return Duplicates::product;
    case Op::min:
    case Op::logical_and: return Duplicates::min;
    case Op::max:
    case Op::logical_or: return Duplicates::max;
    default: return Duplicates::sum;
  }
}

bool annihilates(Op op, int position, const Scalar& value) {
  switch (op) {
    case Op::multiply:
    case Op::logical_and: return value.same_as(0);
    case Op::divide: return position == 0 && value.same_as(0);
    case Op::logical_or: return value.as<bool>();
    case Op::add:
    case Op::subtract: return is_real(value.type()) && std::isinf(value.as<double>());
    default: return false;
  }
}

std::optional<Scalar> fold(Op op, std::span<const Scalar> operands) {
  const Scalar& a = operands.front();
  const Scalar& b = operands.back();
  if (op == Op::logical_and) return a.as<bool>() && b.as<bool>();
  if (op == Op::logical_or) return a.as<bool>() || b.as<bool>();
  if (op == Op::logical_not) return !a.as<bool>();
  return visit_type(a.type(), [&]<class T>(T) -> std::optional<Scalar> {
    if constexpr (kernel::Half<T> || std::is_same_v<T, bool>) {
      throw InternalError("internal error: arithmetic in a type that only stores");
    } else {
      return fold_typed(op, a.as<T>(), b.as<T>());
    }
  });
}

Spelling spell(Op op, std::span<const Spelling> operands) {
  const Operator& info = describe(op);
  if (info.symbol.empty()) return spell_call(info.function, operands);
  if (info.arity == 1) return {fmt::format("{}{}", info.symbol, operands[0].within(atom_precedence)), info.precedence};
  // Compilers warn of `a || b && c` and of `a < b == c`, and readers stumble over them.
  const auto side = [&](const Spelling& operand, int precedence) {
    const bool mixes_logic = op == Op::logical_or && operand.precedence == describe(Op::logical_and).precedence;
    return operand.within(mixes_logic || info.family == comparison ? describe(Op::add).precedence : precedence);
  };
  return {
      fmt::format("{} {} {}", side(operands[0], info.precedence), info.symbol, side(operands[1], info.precedence + 1)),
      info.precedence};
}

Spelling spell_call(std::string_view function, std::span<const Spelling> operands) {
  std::string text = fmt::format("{}(", function);
  for (const Spelling& operand : operands) text += (&operand == operands.data() ? "" : ", ") + operand.text;
  return {text + ")"};
}

Spelling spell_number(std::string text) {
  const int precedence = text.starts_with('-') ? unary_precedence : atom_precedence;
  return {std::move(text), precedence};
}

}  // namespace tulle::notation
