#include "runtime/kernel/request_digest.hpp"

#include <fmt/core.h>

#include "runtime/support/text_digest.hpp"

namespace tulle {

std::string request_digest(std::string_view notation, const std::vector<Declaration>& declarations,
                           const Options& options) {
  std::string text;
  const auto add = [&](std::string_view kind, std::string_view value) {
    text += fmt::format("{} {}:{}", kind, value.size(), value);
  };
  add("notation", notation);
  for (const auto& [name, format, type] : declarations) {
    add("tensor", name);
    if (format) add("format", to_string(*format));
    if (type) add("type", to_string(*type));
  }
  add("target", std::to_string(static_cast<int>(options.target)));
  for (const std::string& name : options.outputs) add("output", name);
  for (const auto& [index, extent] : options.extents) add("extent", fmt::format("{}={}", index, extent));
  add("plan", options.plan);
  return text_digest(text);
}

}  // namespace tulle
