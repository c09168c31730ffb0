#pragma once

#include <cstdint>
#include <vector>

#include <tulle/storage.hpp>

namespace tulle {

/// The bounds of `chunks` equal ranges of [0, extent).
std::vector<std::int64_t> even_bounds(std::int64_t extent, int chunks);

/// The bounds of ranges of [0, extent) that hold about equal shares of `guide`'s entries and fibers, by their
/// coordinates at `level`.
std::vector<std::int64_t> balanced_bounds(const Storage& guide, int level, std::int64_t extent, int chunks);

}  // namespace tulle
