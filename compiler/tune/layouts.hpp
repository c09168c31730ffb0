// The formats that a tensor of some shape might be given. Widths and values are left unstated.
#pragma once

#include <vector>

#include <tulle/format.hpp>

namespace tulle::tuning {

/// Dense blocks and N:M groups, the largest first. They store zeros unless the entries happen to fill them.
std::vector<Format> blocked_layouts(int order);
/// Rows side by side, which spares short rows their mispredicted branches.
std::vector<Format> sliced_layouts(int order);
/// The other presets, trees with the dimensions in other orders, and panels that narrow the last coordinate.
std::vector<Format> other_layouts(const Shape& shape);
/// Arrays with the dimensions in each order.
std::vector<Format> dense_layouts(int order);
/// Each order of the dimensions with each valid choice of level kinds.
std::vector<Format> every_layout(int order);

/// The widths that hold integers up to `greatest`, the narrowest first.
std::vector<int> widths_for(std::int64_t greatest);

}  // namespace tulle::tuning
