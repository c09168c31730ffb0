// The choices behind a plan, which users can save and edit. Any that are accepted give the same values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tulle::plan {

/// How a loop nest writes its result.
enum class Write : std::uint8_t {
  located,    ///< In place, in a dense tensor.
  shared,     ///< Under an operand's pattern.
  assembled,  ///< Counted, then appended in order.
  workspace,  ///< The same, with each last fiber gathered in a workspace first.
  collected,  ///< Listed in any order, then packed.
};

std::string_view to_string(Write write);
Write parse_write(std::string_view name);

/// The choices for one result or temporary. The planner makes those that are left empty.
struct Schedule {
  std::string result;
  /// Outermost first. A reduction whose index is missing is computed beforehand, into a temporary.
  std::vector<std::string> loops;
  std::optional<std::vector<std::string>> convert;  ///< The accesses whose operands are converted to suit the loops.
  std::optional<Write> write;
  std::optional<std::map<std::string, int>> tiles;  ///< Elements per register tile, by loop.
  std::optional<std::string> parallel;              ///< The loop that is cut into chunks; "" for none.
};

struct Choices {
  std::vector<Schedule> schedules;
  std::optional<std::vector<std::string>> fused;  ///< The statements that are substituted into their consumers.
};

}  // namespace tulle::plan
