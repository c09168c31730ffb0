#include "runtime/support/caret.hpp"

#include <algorithm>

namespace tulle {

std::string point_at(std::string_view text, std::size_t offset) {
  constexpr std::size_t reach = 100;
  offset = std::min(offset, text.size());
  const std::size_t line_start = text.substr(0, offset).find_last_of("\r\n") + 1;
  const std::size_t first = std::max(line_start, offset - std::min(offset, reach));
  const std::size_t last = std::min(text.find_first_of("\r\n", offset), offset + reach);
  std::string line(text.substr(first, last - first));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("\n  {}\n  {:>{}}", line, '^', offset - first + 1);
}

}  // namespace tulle
