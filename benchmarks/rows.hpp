#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/inputs.hpp"
#include "benchmarks/problem.hpp"

namespace tulle::benchmarks {

/// What is timed of Tulle.
enum class Call : std::uint8_t { bound, embedded, cold, from_disk, read, tuned_values, tuned_pattern };

/// A row's work in another form, which is timed against Tulle's textbook form instead of the peers.
struct Variant {
  /// Turns the textbook operands into its own. `result` is a blank textbook result.
  std::function<void(std::vector<Tensor>& operands, const Tensor& result)> adapt;
  /// Its own result, from the textbook's.
  std::function<Tensor(const Tensor& result)> expect = [](const Tensor& result) { return result; };
  int textbook_calls = 1;  ///< That do as much work.
  std::string textbook_notation;
};

/// A line of the speed table.
struct Row {
  std::string name;
  double goal = 1;
  /// The problem's operands are its tensors in order of appearance, and the last statement gives the result.
  std::string notation;
  /// Empty for an input that does not suit the row.
  std::function<std::optional<Problem>(const Tensor& input)> pose;
  Family family = Family::matrices;
  Call call = Call::bound;
  std::optional<Variant> variant;
};

std::vector<Row> list_rows();

}  // namespace tulle::benchmarks
