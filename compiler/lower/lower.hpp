#pragma once

#include <string>
#include <vector>

#include "compiler/ir/stmt.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::lower {

/// Which function a step calls for one of its jobs.
struct Link {
  std::size_t step = 0;
  kernel::Function Executable::Step::* job = nullptr;
  std::string function;
};

/// An executable whose steps have yet to be linked to their functions.
struct Lowered {
  Executable executable;
  std::vector<ir::Function> functions;
  std::vector<Link> links;  ///< None for a GPU, whose steps know their kernels by number.
  bool is_for_gpu = false;
};

Lowered lower_plan(const plan::Plan& plan);

}  // namespace tulle::lower
