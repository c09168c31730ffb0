#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/support/fail.hpp"

namespace tulle {

/// The line of `text` around `offset`, and under it a caret. Each of the two starts with a newline.
std::string point_at(std::string_view text, std::size_t offset);

/// A mistake at one place in a text. `extract` turns the place into a column of the user's source.
struct ErrorInText : Error {
  ErrorInText(std::string cause, std::string_view text, std::size_t offset)
      : Error(cause + point_at(text, offset)), cause(std::move(cause)), text(text), offset(offset) {}

  std::string cause;
  std::string text;
  std::size_t offset;
};

template <class... Values>
[[noreturn]] void fail_at(std::string_view text, std::size_t offset, fmt::format_string<Values...> message,
                          Values&&... values) {
  throw ErrorInText(fmt::format(message, std::forward<Values>(values)...), text, offset);
}

}  // namespace tulle
