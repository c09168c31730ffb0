#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/measure.hpp"
#include "benchmarks/memory.hpp"

namespace tulle::benchmarks {

struct InputResult {
  std::string input;
  bool is_real = false;
  std::vector<Timing> timings;  ///< Tulle's first.
  std::optional<Memory> memory;
  std::string tuned;

  /// The fastest peer's time over Tulle's; NaN without a peer.
  double ratio() const;
  /// The time of a streaming read of the same bytes over Tulle's, if one was measured.
  std::optional<double> streaming_share() const;
};

struct RowResult {
  std::string name;
  double goal = 1;
  std::vector<InputResult> inputs;
};

void print_input(const InputResult& result);
/// The geometric mean and the worst case, over the real inputs and over all; and the worst memory and streaming share.
void print_summary(const RowResult& row);
/// How time and memory grow from each input of `row` to the same input of `tenfold`.
void print_growth(const RowResult& row, const RowResult& tenfold);
void write_json(const std::filesystem::path& path, std::span<const RowResult> rows,
                std::span<const RowResult> tenfold = {});

}  // namespace tulle::benchmarks
