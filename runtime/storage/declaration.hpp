// Checks of what a user states about a tensor.
#pragma once

#include <cstdint>

#include <tulle/storage.hpp>

namespace tulle {

/// Throws unless no extent is negative, and the type holds the format's explicit and implicit values.
void check_declaration(const Shape& shape, const Format& format, Type type);
void check_coordinate(std::int64_t coordinate, std::size_t dimension, const Shape& shape);

}  // namespace tulle
