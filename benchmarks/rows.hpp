#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/inputs.hpp"
#include "benchmarks/problem.hpp"

namespace tulle::benchmarks {

/// What is timed of Tulle.
enum class Call : std::uint8_t { bound, embedded, cold, from_disk, read };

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
};

std::vector<Row> list_rows();

}  // namespace tulle::benchmarks
