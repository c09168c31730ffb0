#pragma once

#include <filesystem>

#include "benchmarks/rows.hpp"

namespace tulle::benchmarks {

/// Tulle first, and then every peer that this build has. Files go into `scratch`.
Sides gather_sides(const Row& row, Problem& problem, const std::filesystem::path& scratch);

}  // namespace tulle::benchmarks
