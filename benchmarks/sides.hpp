#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "benchmarks/memory.hpp"
#include "benchmarks/rows.hpp"

namespace tulle::benchmarks {

struct Arena {
  std::filesystem::path scratch;  ///< For files.
  double tuning_seconds = 3;
  bool has_peers = true;
};

struct Contest {
  Sides sides;                   ///< Tulle first, and then every peer that this build has.
  std::optional<Memory> memory;  ///< Of Tulle's call, unless it is the compiling that is timed.
  std::string tuned;             ///< What the tuner changed.
};

Contest gather_sides(const Row& row, Problem& problem, const Arena& arena);

}  // namespace tulle::benchmarks
