// Copies of positions and coordinates.
#pragma once

#include <span>

#include <tulle/storage.hpp>

namespace tulle {

/// Copies the coordinates of a run of levels into one new array, entry by entry, and gives each level its slice.
void interleave(std::span<LevelBuffers> run, Type type);

/// With copies of its positions and coordinates.
Storage with_own_pattern(Storage storage);

}  // namespace tulle
