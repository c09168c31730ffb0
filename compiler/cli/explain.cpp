#include <fmt/core.h>

#include "compiler/cli/commands.hpp"

namespace tulle::cli {

void explain(const Request& request, Explanation form) {
  const Kernel kernel = compile_request(request);
  const Arguments operands = load_operands(request, kernel);
  const std::string text =
      form.as_json ? kernel.plan(operands) : (form.as_source ? kernel.source(operands) : kernel.explain(operands));
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
}

}  // namespace tulle::cli
