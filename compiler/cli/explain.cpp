#include <fmt/core.h>

#include "compiler/cli/commands.hpp"

namespace tulle::cli {

void explain(const Request& request, bool as_json) {
  const Kernel kernel = compile_request(request);
  const Arguments operands = load_operands(request, kernel);
  const std::string text = as_json ? kernel.plan(operands) : kernel.explain(operands);
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
}

}  // namespace tulle::cli
