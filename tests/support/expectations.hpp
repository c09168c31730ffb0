#pragma once

#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <tulle/error.hpp>

namespace tulle::tests {

using Reals = std::vector<double>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline auto fails_with(const std::string& part) { return testing::ThrowsMessage<Error>(testing::HasSubstr(part)); }

}  // namespace tulle::tests
