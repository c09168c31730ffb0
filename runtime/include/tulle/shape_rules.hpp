#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tulle/format.hpp>

namespace tulle {

/// Which dimensions of a program's tensors must agree. Offsets point into `notation`, for messages.
struct ShapeRules {
  struct Named {
    std::string name;
    int order = 0;
    std::size_t offset = 0;
  };
  struct Index {
    std::string name;
    std::size_t offset = 0;
  };
  struct Subscript {
    int tensor = 0;
    int dimension = 0;
    int index = 0;
    std::size_t offset = 0;
  };

  std::string notation;
  std::vector<Named> tensors;
  std::vector<Index> indices;  ///< Each statement has its own.
  std::vector<Subscript> subscripts;

  /// Throws if there is no such tensor.
  int tensor_number(std::string_view name) const;
};

using NamedExtents = std::vector<std::pair<std::string, std::int64_t>>;

inline constexpr std::int64_t unknown_extent = -1;

/// The extent of each index, or `unknown_extent`, from the shapes (null if unknown) and the stated extents.
/// Throws if they disagree.
std::vector<std::int64_t> infer_extents(const ShapeRules& rules, std::span<const Shape* const> shapes,
                                        const NamedExtents& stated);

/// Throws unless `extents` fixes `index`.
std::int64_t known_extent(const ShapeRules& rules, std::span<const std::int64_t> extents, int index);

}  // namespace tulle
