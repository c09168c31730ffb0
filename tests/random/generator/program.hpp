// The tests' own model of a program. It shares no code with the compiler, which sees only the text.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <tulle/format.hpp>

namespace tulle::tests {

// clang-format off
enum class Op : std::uint8_t {
  access, index, literal,
  add, subtract, multiply, divide, less, less_equal, greater, greater_equal, equal, not_equal, both, either,
  negate, logical_not,
  min, max, pow, abs, sqrt, exp, log, tanh, conj, real, imag, select, pattern,
  sum_over, product_over, min_over, max_over, any_over, all_over
};
// clang-format on

constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }
constexpr bool is_reduction(Op op) { return op >= Op::sum_over; }

/// One letter for each index.
using Indices = std::string;

struct Node {
  Op op = Op::literal;
  /// A reduction's body, and then the access after `in`, if any.
  std::vector<Node> operands;
  Indices indices;  ///< Of an access, of an index as a value, or those that a reduction binds.
  int tensor = 0;
  double number = 0;
  bool is_real_literal = false;
};

/// The indices that `node` uses and does not bind, each once.
Indices free_indices(const Node& node);
/// The indices of its accesses, bound or not.
Indices subscripts(const Node& node);
Indices without(Indices indices, const Indices& removed);

struct Statement {
  Node result;
  std::optional<Op> update;  ///< `add` for `+=`, `subtract` for `-=`.
  Node value;
};

struct TensorModel {
  std::string name;
  Shape shape;
  std::optional<Format> format;  ///< Left out, it is inferred.
  std::optional<Type> type;
  bool is_input = false;
  bool is_read = false;  ///< By any statement, before or after it is written.
  bool is_written = false;
  bool is_passed = true;  ///< False for an intermediate.
};

struct ProgramModel {
  std::vector<Statement> statements;
  std::vector<TensorModel> tensors;
  std::map<char, std::int64_t> extents;
};

std::string notation(const ProgramModel& program);

}  // namespace tulle::tests
