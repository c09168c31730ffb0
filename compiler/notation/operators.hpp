// The one table of operators: how each is spelled, typed and folded, and its identity and annihilator.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tulle/storage.hpp>

namespace tulle::notation {

enum class Op : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  negate,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  logical_not,
  min,
  max,
  abs,
  sqrt,
  exp,
  log,
  tanh,
  pow,
  conj,
  real,
  imag,
  select,
  pattern,
  // Later stages add these; users cannot write them.
  modulo,
  cast,
  masked,   ///< The second operand where the first, which is structural, holds; absent elsewhere.
  densify,  ///< Its operand, present everywhere.
};

enum class Family : std::uint8_t { arithmetic, transcendental, comparison, logic, special };

struct Operator {
  Op op;
  std::string_view symbol;    ///< Empty for a function.
  std::string_view function;  ///< Its name in the notation, if a function, and in generated code.
  int arity;
  int precedence;  ///< As in C; higher binds tighter.
  Family family;
  std::string_view reduction = {};  ///< The name of the reduction that it is the step of.
};

inline constexpr int lowest_precedence = 0;
inline constexpr int unary_precedence = 7;
inline constexpr int atom_precedence = 8;

const Operator& describe(Op op);
/// Those that users can write.
std::span<const Operator> operators();

/// The result of reducing nothing.
Scalar identity(Op reducer, Type type);
/// How `pack` combines entries as a reducer would; without one, it adds them.
Duplicates rule_for(std::optional<Op> combiner);

/// Whether an absent `value` as operand number `position` keeps the result absent, whatever the other operand is.
bool annihilates(Op op, int position, const Scalar& value);

/// Applies an operator to constants of one type, as generated code would. Empty on an integer division by zero.
std::optional<Scalar> fold(Op op, std::span<const Scalar> operands);

/// Text that knows when it needs parentheses.
struct Spelling {
  std::string text;
  int precedence = atom_precedence;

  std::string within(int outer_precedence) const { return precedence < outer_precedence ? "(" + text + ")" : text; }
};

Spelling spell(Op op, std::span<const Spelling> operands);
Spelling spell_call(std::string_view function, std::span<const Spelling> operands);
Spelling spell_number(std::string text);

}  // namespace tulle::notation
