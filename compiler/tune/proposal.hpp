#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <tulle/format.hpp>

#include "compiler/plan/schedule.hpp"

namespace tulle::tuning {

/// The order in which proposals are tried.
enum class Promise : std::uint8_t { likely_format, likely_schedule, other_format, other_schedule };

/// A candidate before it is planned.
struct Proposal {
  Promise promise = Promise::likely_format;
  std::map<std::string, Format> formats;  ///< Of the operands that are converted.
  plan::Choices choices;
  std::map<std::string, std::string> edits;  ///< The choices that are not the planner's, as users read them.
};

}  // namespace tulle::tuning
