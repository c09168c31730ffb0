#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tulle::notation {

struct Token {
  enum class Kind : std::uint8_t { name, number, symbol, end };
  Kind kind = Kind::end;
  std::string_view text;
  std::size_t offset = 0;
  bool starts_line = false;
};

/// The last token is an `end`.
std::vector<Token> tokenize(std::string_view text);

}  // namespace tulle::notation
