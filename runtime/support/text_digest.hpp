#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tulle {

constexpr std::size_t text_digest_length = 32;

/// A 128-bit hash, in hexadecimal. It tells texts apart, but would not withstand a forger.
std::string text_digest(std::string_view text);

}  // namespace tulle
