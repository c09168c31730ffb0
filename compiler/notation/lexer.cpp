#include "compiler/notation/lexer.hpp"

#include <algorithm>
#include <array>

#include "runtime/support/caret.hpp"

namespace tulle::notation {
namespace {

constexpr std::array<std::string_view, 8> long_symbols = {"+=", "-=", "<=", ">=", "==", "!=", "&&", "||"};
constexpr std::string_view short_symbols = "()[],;=+-*/<>!";
constexpr std::string_view blanks = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_part(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Takes trailing letters too, so that `2x` is reported as one bad number.
std::size_t number_length(std::string_view rest) {
  std::size_t length = 1;
  const auto is_exponent_sign = [&] {
    return (rest[length] == '+' || rest[length] == '-') && (rest[length - 1] == 'e' || rest[length - 1] == 'E');
  };
  while (length < rest.size() && (is_name_part(rest[length]) || rest[length] == '.' || is_exponent_sign())) ++length;
  return length;
}

Token token_at(std::string_view text, std::size_t offset) {
  const std::string_view rest = text.substr(offset);
  const auto token = [&](Token::Kind kind, std::size_t length) { return Token{kind, rest.substr(0, length), offset}; };
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return token(Token::Kind::number, number_length(rest));
  }
  if (is_name_part(rest[0])) {
    return token(Token::Kind::name, std::ranges::find_if_not(rest, is_name_part) - rest.begin());
  }
  if (std::ranges::count(long_symbols, rest.substr(0, 2)) != 0) return token(Token::Kind::symbol, 2);
  if (short_symbols.find(rest[0]) != std::string_view::npos) return token(Token::Kind::symbol, 1);
  if (rest[0] > ' ' && rest[0] <= '~') fail_at(text, offset, "unexpected character '{}'", rest[0]);
  fail_at(text, offset, "unexpected byte {:#04x}; the notation is ASCII", static_cast<unsigned char>(rest[0]));
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t end = 0;
  for (std::size_t offset = text.find_first_not_of(blanks); offset < text.size();
       offset = text.find_first_not_of(blanks, end)) {
    Token token = token_at(text, offset);
    token.starts_line = text.substr(end, offset - end).find('\n') != std::string_view::npos;
    end = offset + token.text.size();
    tokens.push_back(token);
  }
  tokens.push_back({Token::Kind::end, {}, end});
  return tokens;
}

}  // namespace tulle::notation
