#pragma once

#include <string_view>

#include <fmt/core.h>
#include <tulle/error.hpp>

namespace tulle {

/// Reports a mistake in what Tulle was given.
template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...));
}

/// Checks one of Tulle's own invariants, in every build.
inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) throw InternalError(fmt::format("internal error: expected that {}", invariant));
}

}  // namespace tulle
