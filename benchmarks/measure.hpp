#pragma once

#include <string>
#include <vector>

#include "benchmarks/problem.hpp"

namespace tulle::benchmarks {

struct Timing {
  std::string side;
  double seconds = 0;  ///< The median for one call.
  bool is_yardstick = false;
};

/// Times the sides in turns for about `budget` seconds. Throws if any one's result differs from the first's
/// by more than rounding in `precision`.
std::vector<Timing> measure(const Sides& sides, Type precision, double budget);

}  // namespace tulle::benchmarks
