// Plans as JSON. A saved plan holds the choices, not their consequences, so every edit that is accepted is right.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/notation/program.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

struct SavedTensor {
  std::string name;
  std::optional<Format> format;  ///< An intermediate may have only a type.
  Type type = f64;
  bool is_output = false;
};

struct SavedPlan {
  std::vector<SavedTensor> tensors;
  Choices choices;
};

std::string save_plan(const notation::Program& program, const Plan& plan);

/// Throws if the text is malformed, or was saved for another program.
SavedPlan load_plan(const notation::Program& program, std::string_view json);

}  // namespace tulle::plan
