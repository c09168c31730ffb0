// Lines and fields of a text file. Every view points into the file, so that an error can be given its line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/files/input.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {

template <class... Values>
[[noreturn]] void refuse(std::string_view where, fmt::format_string<Values...> message, Values&&... values) {
  throw ParseError(where.data(), fmt::format(message, std::forward<Values>(values)...));
}

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/// Removes the first line from `text`, and returns it.
std::string_view take_line(std::string_view& text);
/// The same for the first line that is neither blank nor a comment; empty if there is none.
std::string_view take_data_line(std::string_view& text);

/// The fields before any comment. Blanks and `separator` divide them.
std::vector<std::string_view> split_fields(std::string_view line, char separator = ' ');

/// A field for a message: in quotes, cut if long, and with only printable characters.
std::string excerpt(std::string_view field);

/// A size, a count or a 0-based coordinate.
std::int64_t parse_count(std::string_view field, std::string_view what);

/// Reads C's and Fortran's spellings of a real.
std::optional<double> parse_real(std::string_view field);

}  // namespace tulle
