#include "compiler/plan/schedule.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

constexpr std::array<std::string_view, 5> write_names = {"located", "shared", "assembled", "workspace", "collected"};

}  // namespace

std::string_view to_string(Write write) { return write_names[static_cast<std::size_t>(write)]; }

Write parse_write(std::string_view name) {
  const auto* const found = std::ranges::find(write_names, name);
  if (found == write_names.end()) fail("'{}' is not a way to write a result: {}", name, fmt::join(write_names, ", "));
  return static_cast<Write>(found - write_names.begin());
}

}  // namespace tulle::plan
