#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/support/fail.hpp"

namespace tulle {

/// The line of `text` around `offset`, and under it a caret. Each of the two starts with a newline.
std::string point_at(std::string_view text, std::size_t offset);

template <class... Values>
[[noreturn]] void fail_at(std::string_view text, std::size_t offset, fmt::format_string<Values...> message,
                          Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...) + point_at(text, offset));
}

}  // namespace tulle
