#pragma once

#include <array>

#include <tulle/format.hpp>

namespace tulle {

/// In the order of `LevelKind`.
inline constexpr auto level_kinds = std::to_array<LevelTraits>({
    {.name = "dense", .full = true, .appendable = true},
    {.name = "batch", .full = true, .restarts = true},
    {.name = "compressed", .has_positions = true, .has_coordinates = true, .appendable = true},
    {.name = "loose_compressed", .has_positions = true, .has_coordinates = true, .loose = true},
    {.name = "singleton", .has_coordinates = true, .shares_parent = true, .appendable = true},
    {.name = "structured", .has_coordinates = true},
    {.name = "ragged", .has_positions = true, .bounds_index = true},
});
inline constexpr auto last_level_kind = static_cast<LevelKind>(level_kinds.size() - 1);

}  // namespace tulle
