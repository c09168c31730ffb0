#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "tests/random/generator/program.hpp"

namespace tulle::tests {

/// Holds every value of every type exactly.
using Value = std::complex<long double>;
Value value_of(const Scalar& scalar);

/// `unknown` is for what the manual leaves open, and `literal` for what no tensor takes part in.
enum class Presence : std::uint8_t { absent, present, literal, unknown };

/// A value, with all that the notation lets a right answer differ from it by.
struct Cell {
  Value value;
  Presence presence = Presence::unknown;
  /// False where reordering, rounding or the sign of a zero could change the answer outright.
  bool certain = true;
  long double error = 0;
  /// The value had every term been positive, which bounds the rounding of any order of evaluation.
  long double magnitude = 0;
  bool is_sum = false;      ///< A product with it may be distributed.
  bool is_product = false;  ///< A sum of it may be factored.
  bool is_computed = false;

  static Cell exactly(Value value, Presence presence);
  static Cell uncertain() { return {.certain = false}; }
  bool admits(Value actual) const;
};

/// The cell once it is stored in a tensor of the given type.
Cell stored_as(Cell cell, Type type);

/// The operations of one statement.
class Arithmetic {
 public:
  explicit Arithmetic(Type type) : type_(type) {}

  Cell load(const Cell& cell) const;
  Cell apply(Op op, std::span<const Cell> operands);
  Cell reduce(Op op, std::span<const Cell> terms);
  /// Whether an integer may have been divided by zero, or raised to a negative power.
  bool may_fail() const { return may_fail_; }

 private:
  Cell apply(Op op, const Cell& a, const Cell& b);
  Cell identity(Op reduction) const;
  Cell compute(Op op, const Cell& a, const Cell& b);
  Cell compute_integer(Op op, const Cell& a, const Cell& b);
  Cell add(const Cell& a, const Cell& b) const;
  Cell multiply(const Cell& a, const Cell& b) const;
  Cell divide(const Cell& a, const Cell& b) const;
  Cell extreme(Op op, const Cell& a, const Cell& b) const;
  Cell function(Op op, const Cell& a, const Cell& b) const;
  Cell rounded(Cell cell, bool may_be_exact) const;

  Type type_;
  bool may_fail_ = false;
};

}  // namespace tulle::tests
