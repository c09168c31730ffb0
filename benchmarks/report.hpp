#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/measure.hpp"

namespace tulle::benchmarks {

struct InputResult {
  std::string input;
  bool is_real = false;
  std::vector<Timing> timings;  ///< Tulle's first.

  /// The fastest peer's time over Tulle's; NaN without a peer.
  double ratio() const;
};

struct RowResult {
  std::string name;
  double goal = 1;
  std::vector<InputResult> inputs;
};

void print_input(const InputResult& result);
/// The geometric mean and the worst case, over the real inputs and over all.
void print_summary(const RowResult& row);
void write_json(const std::filesystem::path& path, std::span<const RowResult> rows);

}  // namespace tulle::benchmarks
