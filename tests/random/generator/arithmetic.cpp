#include "tests/random/generator/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

namespace tulle::tests {
namespace {

using enum Presence;
using Real = long double;
using Wide = __int128_t;

constexpr Real infinity = std::numeric_limits<Real>::infinity();
/// Beyond these, single precision may overflow or underflow on the way.
constexpr Real huge = 1e30L;
constexpr Real tiny = 1e-30L;

bool is_finite(const Cell& cell) { return std::isfinite(cell.value.real()) && std::isfinite(cell.value.imag()); }
bool is_nan(const Cell& cell) { return std::isnan(cell.value.real()); }
bool may_be_zero(const Cell& cell) { return !cell.certain || std::abs(cell.value) <= cell.error; }
bool is_absent_zero(const Cell& cell) { return cell.presence == absent && cell.value == 0.0L && cell.error == 0; }
bool is_absent_infinity(const Cell& cell) { return cell.presence == absent && std::isinf(cell.value.real()); }
bool is_sum(Op op) { return op == Op::add || op == Op::subtract; }
bool is_product(Op op) { return op == Op::multiply || op == Op::divide; }

int digits(Type type) {
  if (type == f16 || type == bf16) return type == f16 ? 11 : 8;
  return type == f32 || type == c64 ? 24 : 53;
}

Cell truth(bool holds) { return Cell::exactly(holds ? 1 : 0, unknown); }

std::optional<bool> truth_of(const Cell& cell) {
  if (!cell.certain || (cell.error > 0 && may_be_zero(cell))) return std::nullopt;
  return cell.value != 0.0L;
}

Cell wrapped(__uint128_t bits, Type type) {
  return Cell::exactly(value_of(Scalar(static_cast<std::uint64_t>(bits)).cast(type)), unknown);
}

Cell compare(Op op, const Cell& a, const Cell& b) {
  const Real error = a.error + b.error;
  if (error > 0 && std::abs(a.value.real() - b.value.real()) <= error) return Cell::uncertain();
  const std::pair left(a.value.real(), a.value.imag());
  const std::pair right(b.value.real(), b.value.imag());
  switch (op) {
    case Op::less: return truth(left < right);
    case Op::less_equal: return truth(left <= right);
    case Op::greater: return truth(left > right);
    case Op::greater_equal: return truth(left >= right);
    default: return truth((left == right) == (op == Op::equal));
  }
}

Cell logic(Op op, const Cell& a, const Cell& b) {
  const std::optional<bool> left = truth_of(a);
  const std::optional<bool> right = truth_of(b);
  if (!left || !right) return Cell::uncertain();
  if (op == Op::logical_not) return truth(!*left);
  return truth(op == Op::both ? *left && *right : *left || *right);
}

template <class T>
T transcendental(Op op, T a, T b) {
  switch (op) {
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::tanh: return std::tanh(a);
    default: return std::pow(a, b);
  }
}

/// Whether it matters if `cell`, whose presence is not known, is absent.
bool may_annihilate(Op op, const Cell& cell, const Cell& other) {
  if (cell.presence != unknown) return false;
  if (is_sum(op)) return std::isinf(cell.value.real()) && !is_finite(other);
  return is_product(op) && may_be_zero(cell) && (!is_finite(other) || (op == Op::divide && may_be_zero(other)));
}

/// For an operation that no absent operand annihilates.
Presence presence_of(Op op, const Cell& a, const Cell& b) {
  if (a.presence == b.presence) return a.presence;
  if (!is_sum(op) && !is_product(op)) return unknown;
  const auto may_vanish = [&](const Cell& cell) {
    return cell.presence == unknown && (is_sum(op) ? !is_finite(cell) : may_be_zero(cell));
  };
  if (may_vanish(a) || may_vanish(b)) return unknown;
  return a.presence == present || b.presence == present ? present : unknown;
}

}  // namespace

Value value_of(const Scalar& scalar) {
  if (scalar.type() == u64) return static_cast<Real>(scalar.as<std::uint64_t>());
  if (scalar.type() == i64) return static_cast<Real>(scalar.as<std::int64_t>());
  return scalar.as<std::complex<double>>();
}

Cell Cell::exactly(Value value, Presence presence) {
  Cell cell{.value = value, .presence = presence};
  cell.magnitude = is_finite(cell) ? std::abs(value.real()) + std::abs(value.imag()) : 0;
  return cell;
}

bool Cell::admits(Value actual) const {
  if (!certain || actual == value) return true;
  return is_nan(*this) ? std::isnan(actual.real()) : std::abs(actual - value) <= error;
}

Cell stored_as(Cell cell, Type type) {
  if (!cell.certain) return cell;
  // A 64-bit integer would lose digits in the `double` below.
  const bool fits = is_integer(type) && cell.error == 0 && std::abs(cell.value) < 0x1p64L &&
                    wrapped(static_cast<Wide>(cell.value.real()), type).value == cell.value;
  if (fits) return Cell::exactly(cell.value, cell.presence);
  const auto convert = [&](Value value) { return value_of(Scalar(std::complex<double>(value)).cast(type)); };
  const Value converted = convert(cell.value);
  if (type == boolean || is_integer(type)) {
    const bool steady = type == boolean ? truth_of(cell).has_value()
                                        : convert(cell.value - cell.error) == convert(cell.value + cell.error);
    return steady ? Cell::exactly(converted, cell.presence) : Cell::uncertain();
  }
  if (type == f16 && is_finite(cell) && std::abs(cell.value) + cell.error > 65504) return Cell::uncertain();
  if (!is_complex(type)) cell.value = cell.value.real();
  if (is_finite(cell) && (cell.error > 0 || converted != cell.value)) {
    cell.error += std::ldexp(std::abs(cell.value) + cell.error, 1 - digits(type)) + (type == f16 ? 0x1p-24L : 0);
  }
  return cell;
}

Cell Arithmetic::load(const Cell& cell) const {
  if (!cell.certain || (is_complex(type_) && !is_finite(cell))) return Cell::uncertain();
  if (!is_integer(type_)) return stored_as(cell, type_);
  return Cell::exactly(wrapped(static_cast<Wide>(cell.value.real()), type_).value, cell.presence);
}

Cell Arithmetic::rounded(Cell cell, bool may_be_exact) const {
  if (!is_finite(cell)) {
    cell.error = cell.magnitude = 0;
    return is_complex(type_) ? Cell::uncertain() : cell;
  }
  if (cell.magnitude > huge) return Cell::uncertain();
  // Small multiples of a sixteenth leave bits to spare, so every order of evaluation is exact.
  const Value sixteenths = cell.value * 16.0L;
  const bool exact = may_be_exact && cell.error == 0 && cell.magnitude < std::ldexp(1.0L, digits(type_) - 8) &&
                     sixteenths == Value(std::trunc(sixteenths.real()), std::trunc(sixteenths.imag()));
  if (!exact) cell.error += std::ldexp(cell.magnitude, 4 - digits(type_)) + tiny;
  return cell;
}

Cell Arithmetic::add(const Cell& a, const Cell& b) const {
  if ((a.is_product && !is_finite(a)) || (b.is_product && !is_finite(b))) return Cell::uncertain();
  return rounded(
      {.value = a.value + b.value, .error = a.error + b.error, .magnitude = a.magnitude + b.magnitude, .is_sum = true},
      true);
}

Cell Arithmetic::multiply(const Cell& a, const Cell& b) const {
  const bool finite = is_finite(a) && is_finite(b);
  if (!finite && (a.is_sum || b.is_sum || !truth_of(a) || !truth_of(b))) return Cell::uncertain();
  return rounded({.value = finite ? a.value * b.value : a.value.real() * b.value.real(),
                  .error = a.error * b.magnitude + b.error * a.magnitude + a.error * b.error,
                  .magnitude = a.magnitude * b.magnitude,
                  .is_sum = a.is_sum || b.is_sum,
                  .is_product = true},
                 true);
}

Cell Arithmetic::divide(const Cell& a, const Cell& b) const {
  const Real divisor = std::abs(b.value);
  if (!is_finite(a) || !is_finite(b) || divisor == 0) {
    const bool signs_known = truth_of(a) && truth_of(b) && !(divisor == 0 && b.is_computed);
    if (a.is_sum || !signs_known || is_complex(type_)) return Cell::uncertain();
    return rounded({.value = a.value.real() / b.value.real(), .is_product = true}, true);
  }
  if (divisor <= 2 * b.error) return Cell::uncertain();
  return rounded({.value = a.value / b.value,
                  .error = 2 * (a.error + b.error * a.magnitude / divisor) / divisor,
                  .magnitude = 2 * a.magnitude / divisor,
                  .is_sum = a.is_sum,
                  .is_product = true},
                 a.magnitude == 0);
}

Cell Arithmetic::extreme(Op op, const Cell& a, const Cell& b) const {
  if (is_nan(a) || is_nan(b)) return Cell::exactly(std::nanl(""), unknown);
  const Cell order = compare(Op::less, a, b);
  if (!order.certain && is_complex(type_)) return order;
  const bool less = order.certain ? order.value == 1.0L : a.value.real() < b.value.real();
  Cell chosen = Cell::exactly(less == (op == Op::min) ? a.value : b.value, unknown);
  chosen.error = is_finite(chosen) ? a.error + b.error : 0;
  return chosen;
}

Cell Arithmetic::function(Op op, const Cell& a, const Cell& b) const {
  const bool complex = is_complex(type_);
  const bool on_branch_cut = a.value.real() <= a.error && std::abs(a.value.imag()) <= a.error;
  if (complex && on_branch_cut && op != Op::exp && op != Op::tanh) return Cell::uncertain();
  if (op == Op::pow && may_be_zero(a) && !(b.value.real() > b.error)) return Cell::uncertain();
  const auto at = [&](Value x, Value y) {
    return complex ? transcendental(op, x, y) : transcendental(op, x.real(), y.real());
  };
  Cell result = Cell::exactly(at(a.value, b.value), unknown);
  if (!is_finite(result)) {
    const bool overflowed = op != Op::log && !is_nan(result) && is_finite(a) && is_finite(b);
    return a.error + b.error > 0 || overflowed ? Cell::uncertain() : rounded(result, false);
  }
  for (const Real along_a : {-a.error, a.error}) {
    for (const Real along_b : {-b.error, b.error}) {
      const Real change = std::abs(at(a.value + along_a, b.value + along_b) - result.value);
      if (!(change < huge)) return Cell::uncertain();
      result.error = std::max(result.error, 2 * change);
    }
  }
  // A power's exponential magnifies the rounding of its logarithm.
  if (op == Op::pow) result.magnitude *= 1 + b.magnitude;
  return rounded(result, a.value == 0.0L && a.error == 0);
}

Cell Arithmetic::compute_integer(Op op, const Cell& a, const Cell& b) {
  const auto x = static_cast<Wide>(a.value.real());
  const auto y = static_cast<Wide>(b.value.real());
  if ((op == Op::divide && y == 0) || (op == Op::pow && y < 0)) {
    may_fail_ = true;
    return Cell::uncertain();
  }
  switch (op) {
    case Op::add: return wrapped(x + y, type_);
    case Op::subtract: return wrapped(x - y, type_);
    case Op::multiply: return wrapped(static_cast<__uint128_t>(x) * y, type_);
    case Op::divide: return wrapped(x / y, type_);
    case Op::negate: return wrapped(-x, type_);
    case Op::abs: return wrapped(x < 0 ? -x : x, type_);
    case Op::imag: return wrapped(0, type_);
    case Op::pow: {
      __uint128_t power = 1;
      for (int bit = 63; bit >= 0; --bit) power *= (y >> bit & 1) != 0 ? power * x : power;
      return wrapped(power, type_);
    }
    default: return a;
  }
}

Cell Arithmetic::compute(Op op, const Cell& a, const Cell& b) {
  if (is_comparison(op)) return compare(op, a, b);
  if (op == Op::both || op == Op::either || op == Op::logical_not) return logic(op, a, b);
  if (op == Op::min || op == Op::max) return extreme(op, a, b);
  if (is_integer(type_)) return compute_integer(op, a, b);
  const auto with_value = [](Cell cell, Value value) {
    cell.value = value;
    return cell;
  };
  switch (op) {
    case Op::add: return add(a, b);
    case Op::subtract: return add(a, with_value(b, -b.value));
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::negate: return with_value(a, -a.value);
    case Op::conj: return with_value(a, std::conj(a.value));
    case Op::real: return with_value(a, a.value.real());
    case Op::imag: return with_value(a, a.value.imag());
    case Op::abs: return rounded(with_value(a, std::abs(a.value)), !is_complex(type_));
    default: return function(op, a, op == Op::pow ? b : Cell());
  }
}

Cell Arithmetic::apply(Op op, const Cell& a, const Cell& b) {
  const auto settled = [](Cell cell, Presence presence) {
    // Rounding decides whether an absent value near zero annihilates.
    const bool is_doubtful = !cell.certain || (presence == absent && !truth_of(cell));
    cell.presence = is_doubtful ? unknown : presence;
    cell.is_computed = true;
    return cell;
  };
  if ((is_product(op) && is_absent_zero(a)) || (op == Op::multiply && is_absent_zero(b))) {
    return settled(Cell(), absent);
  }
  if (!a.certain || !b.certain) {
    may_fail_ |= is_integer(type_) && (op == Op::divide || op == Op::pow);
    return Cell::uncertain();
  }
  if (is_sum(op) && (is_absent_infinity(a) || is_absent_infinity(b))) {
    // Two that disagree have no answer.
    if (a.presence != present && b.presence != present && is_nan(compute(op, a, b))) return Cell::uncertain();
    const Value term = op == Op::add ? b.value : -b.value;
    return settled(Cell::exactly(is_absent_infinity(a) ? a.value : term, absent), absent);
  }
  const Cell result = compute(op, a, b);
  if (may_annihilate(op, a, b) || may_annihilate(op, b, a)) return Cell::uncertain();
  return settled(result, presence_of(op, a, b));
}

Cell Arithmetic::apply(Op op, std::span<const Cell> operands) {
  if (op != Op::select) return apply(op, operands.front(), operands.back());
  const std::optional<bool> condition = truth_of(operands[0]);
  Cell chosen = condition ? operands[*condition ? 1 : 2] : Cell::uncertain();
  chosen.presence = unknown;
  return chosen;
}

Cell Arithmetic::identity(Op reduction) const {
  if (reduction != Op::min_over && reduction != Op::max_over) {
    return truth(reduction == Op::product_over || reduction == Op::all_over);
  }
  if (is_complex(type_)) return Cell::uncertain();
  return stored_as(Cell::exactly(reduction == Op::min_over ? infinity : -infinity, unknown), type_);
}

Cell Arithmetic::reduce(Op op, std::span<const Cell> terms) {
  if (terms.empty()) return identity(op);
  constexpr Op steps[] = {Op::add, Op::multiply, Op::min, Op::max, Op::either, Op::both};
  const Op step = steps[static_cast<int>(op) - static_cast<int>(Op::sum_over)];
  Cell total = step == Op::min || step == Op::max ? terms.front() : identity(op);
  total.presence = op == Op::sum_over ? absent : unknown;
  for (Cell term : terms) {
    // Only a sum of absent zeros is surely absent; what other reductions of absent cells store is left open.
    if (op != Op::sum_over || (term.presence != present && !is_absent_zero(term))) term.presence = unknown;
    total = apply(step, total, term);
  }
  return total;
}

}  // namespace tulle::tests
