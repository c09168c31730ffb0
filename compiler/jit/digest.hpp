#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace tulle::jit {

constexpr std::size_t digest_length = std::size_t{2} * LLVM_BLAKE3_OUT_LEN;

/// A cryptographic hash of the parts, in hexadecimal.
inline std::string digest(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) hasher.update(llvm::StringRef(part));
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

}  // namespace tulle::jit
