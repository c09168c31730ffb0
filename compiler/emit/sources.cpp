#include "compiler/emit/sources.hpp"

#include <fmt/core.h>

#include "compiler/emit/printer.hpp"

namespace tulle::emit {

std::string jit_source(const lower::Lowered& lowered) {
  const std::string definitions = print_functions(lowered, "extern \"C\" ");
  return fmt::format("{}\nnamespace tulle::kernel {{\n\n{}}}  // namespace tulle::kernel\n",
                     print_includes(definitions), definitions);
}

}  // namespace tulle::emit
