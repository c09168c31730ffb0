#pragma once

#include <string>
#include <string_view>

#include <tulle/storage.hpp>

namespace tulle::cli {

/// An SVG picture of where the entries lie in the first two dimensions. Fuller squares are darker.
std::string spy_picture(std::string_view title, const Shape& shape, const Entries& entries);

}  // namespace tulle::cli
