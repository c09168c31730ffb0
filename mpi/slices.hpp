#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runtime/support/chunks.hpp"

namespace tulle::mpi {

using Runs = std::vector<Interval>;

/// Lengthens the last run if `run` continues it.
inline void append(Runs& runs, Interval run) {
  if (run.empty()) return;
  if (!runs.empty() && runs.back().end == run.begin) {
    runs.back().end = run.end;
  } else {
    runs.push_back(run);
  }
}

inline std::int64_t length_of(const Runs& runs) {
  std::int64_t length = 0;
  for (const Interval run : runs) length += run.size();
  return length;
}

/// Some coordinates of one dimension, numbered from 0 in their order. Renumbering so keeps sorted entries sorted.
class Slices {
 public:
  static constexpr std::int64_t missing = -1;

  Slices() = default;
  explicit Slices(Interval range) : Slices(Runs{range}) {}
  /// The union of runs in any order.
  explicit Slices(Runs runs) {
    std::ranges::sort(runs, {}, &Interval::begin);
    for (const Interval run : runs) append(runs_, {std::max(run.begin, runs_.empty() ? 0 : runs_.back().end), run.end});
    for (const Interval run : runs_) numbers_.push_back(numbers_.back() + run.size());
  }

  const Runs& runs() const { return runs_; }
  std::int64_t size() const { return numbers_.back(); }

  std::int64_t number_of(std::int64_t coordinate) const {
    const auto run = first_past(coordinate);
    if (run == runs_.end() || coordinate < run->begin) return missing;
    return numbers_[run - runs_.begin()] + coordinate - run->begin;
  }

  std::int64_t coordinate_of(std::int64_t number) const {
    const auto run = std::ranges::upper_bound(numbers_, number) - numbers_.begin() - 1;
    return runs_[run].begin + number - numbers_[run];
  }

  /// Those in `range`, counted from its start.
  Slices within(Interval range) const {
    Runs inside;
    for (auto run = first_past(range.begin); run != runs_.end() && run->begin < range.end; ++run) {
      inside.push_back({std::max(run->begin, range.begin) - range.begin, std::min(run->end, range.end) - range.begin});
    }
    return Slices(std::move(inside));
  }

 private:
  Runs::const_iterator first_past(std::int64_t coordinate) const {
    return std::ranges::upper_bound(runs_, coordinate, {}, &Interval::end);
  }

  Runs runs_;
  std::vector<std::int64_t> numbers_ = {0};  ///< Of each run's first coordinate, and last the size.
};

/// Slices for each dimension of a tensor.
using Box = std::vector<Slices>;

inline std::vector<std::int64_t> shape_of(const Box& box) {
  std::vector<std::int64_t> shape;
  for (const Slices& slices : box) shape.push_back(slices.size());
  return shape;
}

}  // namespace tulle::mpi
