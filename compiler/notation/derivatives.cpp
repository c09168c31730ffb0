#include "compiler/notation/derivatives.hpp"

#include "compiler/notation/algebra.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::notation {
namespace {

const Expr zero = literal(0);

/// A tie is shared equally. A literal takes all of it, so that `max(x, 0)` is the usual ReLU.
Expr through_extremum(Op op, const Expr& own, const Expr& other, const Expr& adjoint) {
  const Expr wins = applied(op == Op::max ? Op::greater : Op::less, own, other);
  if (other.kind == Expr::Kind::literal) return select(wins, adjoint, zero);
  return adjoint * (wins + literal(0.5) * equals(own, other));
}

Expr through_base(const Expr& base, const Expr& exponent, const Expr& adjoint) {
  if (exponent.kind != Expr::Kind::literal) {
    return adjoint * select(equals(exponent, zero), zero, exponent * applied(Op::pow, base, exponent - literal(1)));
  }
  const double lower = exponent.value.as<double>() - 1;
  if (lower == -1) return adjoint * zero;
  return adjoint * exponent * (lower == 1 ? base : applied(Op::pow, base, literal(lower)));
}

Expr through_magnitude(const Expr& a, const Expr& adjoint, bool is_complex) {
  if (!is_complex) return adjoint * (applied(Op::greater, a, zero) - applied(Op::less, a, zero));
  return applied(Op::real, adjoint) * select(equals(a, zero), zero, applied(Op::conj, a) / applied(Op::abs, a));
}

}  // namespace

bool passes_gradient(const Expr& expr, int position) {
  if (expr.op == Op::select) return position > 0;
  const Family family = describe(expr.op).family;
  const bool is_domain = expr.kind == Expr::Kind::reduce && position > 0;
  return !is_domain && (family == Family::arithmetic || family == Family::transcendental);
}

Expr pull_back(const Expr& application, int position, const Expr& adjoint, bool is_complex) {
  const Expr& a = application.operands.front();
  const Expr& b = application.operands.back();
  const Expr& own = application.operands[position];
  const Expr& other = position == 0 ? b : a;
  switch (application.op) {
    case Op::add: return adjoint;
    case Op::subtract: return position == 0 ? adjoint : -adjoint;
    case Op::negate: return -adjoint;
    case Op::multiply: return adjoint * other;
    case Op::divide: return position == 0 ? adjoint / b : -(adjoint * a / b / b);
    case Op::min:
    case Op::max: return through_extremum(application.op, own, other, adjoint);
    case Op::abs: return through_magnitude(a, adjoint, is_complex);
    case Op::sqrt: return adjoint / (literal(2) * application);
    case Op::exp: return adjoint * application;
    case Op::log: return adjoint / a;
    case Op::tanh: return adjoint * (literal(1) - application * application);
    case Op::pow:
      if (position == 0) return through_base(a, b, adjoint);
      return adjoint * select(equals(a, zero), zero, application * applied(Op::log, a));
    case Op::conj:
    case Op::real: return applied(application.op, adjoint);
    case Op::imag:
      // Its derivative is imaginary, and the notation has no such literal.
      if (is_complex) fail("{} has no gradient; write it with conj and an imaginary operand", to_string(application));
      return adjoint * zero;
    case Op::select: return position == 1 ? select(a, adjoint, zero) : select(a, zero, adjoint);
    default: throw InternalError("internal error: an operator has no derivative");
  }
}

}  // namespace tulle::notation
