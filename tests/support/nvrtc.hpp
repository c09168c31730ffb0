#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <tulle/error.hpp>

#include "compiler/jit/nvrtc.hpp"

namespace tulle::tests {

/// Any other failure of NVRTC is thrown, since it is no reason to skip a test.
inline std::optional<std::string> why_nvrtc_is_missing() try {
  jit::compile_cubin("", 80);
  return std::nullopt;
} catch (const Error& error) {
  if (std::string_view(error.what()).find("which cannot be loaded") == std::string_view::npos) throw;
  return error.what();
}

}  // namespace tulle::tests
