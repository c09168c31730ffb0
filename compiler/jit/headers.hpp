#pragma once

#include <span>
#include <string_view>

namespace tulle::jit {

struct Header {
  std::string_view path;  ///< As `#include` names it.
  std::string_view text;
};

/// The headers of templates/, as they were when the library was built.
std::span<const Header> embedded_headers();

}  // namespace tulle::jit
