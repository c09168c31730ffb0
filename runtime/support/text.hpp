#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

#include <fast_float/fast_float.h>

namespace tulle {

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

/// Reads the number that starts at `first`, and returns its end, or null if there is none that fits `T`.
template <class T>
const char* scan_number(const char* first, const char* last, T& number) {
  if (last - first > 1 && first[0] == '+' && first[1] != '-') ++first;
  if constexpr (std::floating_point<T>) {
    const auto [end, error] = fast_float::from_chars(first, last, number);
    return error == std::errc() ? end : nullptr;
  } else {
    const auto [end, error] = std::from_chars(first, last, number);
    return error == std::errc() ? end : nullptr;
  }
}

/// The number that is the whole of `text`.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const char* last = text.data() + text.size();
  if (text.empty() || scan_number(text.data(), last, number) != last) return std::nullopt;
  return number;
}

}  // namespace tulle
