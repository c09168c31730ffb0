#pragma once

#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <tulle/error.hpp>

namespace tulle::tests {

using Reals = std::vector<double>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The message of the `Error` that the call throws, or an empty one. An `InternalError` fails the test.
template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const InternalError& error) {
    ADD_FAILURE() << error.what();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// A call that does not match is made a second time, to explain why.
inline auto fails_with(const std::string& part) {
  return testing::ResultOf("refusal", [](const auto& call) { return refusal_of(call); }, testing::HasSubstr(part));
}

}  // namespace tulle::tests
