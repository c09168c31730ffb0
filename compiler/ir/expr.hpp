#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/notation/operators.hpp"

namespace tulle::ir {

using notation::Op;
struct ExprNode;

/// An immutable expression. The functions that build one fold constants and check types.
class Expr {
 public:
  Expr() = default;
  Expr(std::int64_t index);
  Expr(int index) : Expr(std::int64_t{index}) {}
  explicit Expr(ExprNode node);

  const ExprNode* operator->() const { return node_.get(); }
  const ExprNode* node() const { return node_.get(); }
  explicit operator bool() const { return node_ != nullptr; }

  bool is_true() const;
  bool is_false() const;
  /// An element of this buffer.
  Expr operator[](const Expr& index) const;

 private:
  std::shared_ptr<const ExprNode> node_;
};
using Exprs = std::vector<Expr>;

struct ExprNode {
  enum class Kind : std::uint8_t {
    constant,
    variable,  ///< Identified by its node; `name` is only a hint.
    builtin,   ///< Spelled exactly `name`.
    element,   ///< Of the buffer in the first operand.
    address,
    apply,
    call,
    method,  ///< Of the object in the first operand.
  };

  Kind kind = Kind::constant;
  Type type = i64;  ///< For a buffer, of its elements.
  /// Positions and coordinates cannot overflow, so their arithmetic need not wrap.
  bool is_index = false;
  bool is_mutable = false;
  Op op = Op::add;
  Scalar value;
  std::string name;
  Exprs operands;

  bool applies(Op other) const { return kind == Kind::apply && op == other; }
};

Expr constant(const Scalar& value);
Expr variable(std::string name, Type type, bool is_mutable = false);
Expr builtin(std::string name, Type type);
Expr address_of(const Expr& element);
Expr call(std::string function, Type type, Exprs arguments);
Expr method(const Expr& object, std::string name, Type type, Exprs arguments = {});
Expr cast(const Expr& value, Type type);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
/// The templates' object for the step of a reduction.
Expr combiner(Op op);
/// Where a reduction can start. For a real sum it is negative zero, whose addition the C++ compiler drops.
Expr neutral(Op op, Type type);
/// An operator of the notation, on values.
Expr apply(Op op, Exprs operands);

// Arithmetic on positions and coordinates.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);
Expr min(const Expr& a, const Expr& b);
Expr less(const Expr& a, const Expr& b);
Expr equal(const Expr& a, const Expr& b);

Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);

/// A variable itself, or the array or buffer that this is an element of.
const Expr& whole(const Expr& target);
/// Whether both are built alike from the same variables.
bool same(const Expr& a, const Expr& b);
bool any_part(const Expr& expr, const std::function<bool(const Expr&)>& holds);
/// Replaces each outermost part for which `change` gives an expression.
Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change);
Expr replaced(const Expr& expr, const Expr& original, const Expr& value);

}  // namespace tulle::ir
