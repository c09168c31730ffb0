#include "runtime/files/lines.hpp"

#include <algorithm>
#include <cctype>

#include "runtime/support/text.hpp"

namespace tulle {
namespace {

constexpr bool starts_comment(char c) { return c == '%' || c == '#'; }

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string_view take_data_line(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const auto* first = std::ranges::find_if_not(line, is_blank);
    if (first != line.end() && !starts_comment(*first)) return line;
  }
  return text;
}

std::vector<std::string_view> split_fields(std::string_view line, char separator) {
  const auto divides = [separator](char c) { return is_blank(c) || c == separator; };
  std::vector<std::string_view> fields;
  const char* next = std::find_if_not(line.begin(), line.end(), divides);
  while (next != line.end() && !starts_comment(*next)) {
    fields.emplace_back(next, std::find_if(next, line.end(), divides));
    next = std::find_if_not(fields.back().end(), line.end(), divides);
  }
  return fields;
}

std::string excerpt(std::string_view field) {
  constexpr std::size_t max_length = 40;
  std::string shown(field.substr(0, max_length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", shown, field.size() > max_length ? "..." : "");
}

std::int64_t parse_count(std::string_view field, std::string_view what) {
  const auto count = parse_number<std::int64_t>(field);
  if (!count || *count < 0) refuse(field, "{} must be an integer from 0 to 2^63 - 1, not {}", what, excerpt(field));
  return *count;
}

std::optional<double> parse_real(std::string_view field) {
  if (const auto value = parse_number<double>(field)) return value;
  std::string respelled(field);
  std::ranges::replace_if(respelled, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return parse_number<double>(respelled);
}

}  // namespace tulle
