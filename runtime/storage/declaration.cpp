#include "runtime/storage/declaration.hpp"

#include "runtime/support/fail.hpp"

namespace tulle {

void check_declaration(const Shape& shape, const Format& format, Type type) {
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    if (shape[dimension] < 0) fail("dimension {} has the negative size {}", dimension, shape[dimension]);
  }
  const auto check = [&](std::string_view key, const Scalar& value) {
    if (!value.fits(type)) fail("{} = {} is not a value of {}", key, to_string(value), to_string(type));
  };
  check("implicitVal", format.implicit_value());
  if (const auto& value = format.explicit_value()) check("explicitVal", *value);
}

void check_coordinate(std::int64_t coordinate, std::size_t dimension, const Shape& shape) {
  if (coordinate < 0 || coordinate >= shape[dimension]) {
    fail("coordinate {} is out of range for dimension {} of size {}", coordinate, dimension, shape[dimension]);
  }
}

}  // namespace tulle
