#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/notation/algebra.hpp"
#include "compiler/notation/program.hpp"

namespace tulle::notation {

struct GradientRequest {
  Names operands;
  Names outputs;
  std::string prefix;  ///< Before a tensor's name, it names that tensor's gradient.
  // What is known of the program's tensors, and of the outputs' gradients. Operands that are not sparse are dense.
  Names sparse;
  Names ragged;
  Names discrete;  ///< Those that hold integers or truth values, through which no gradient passes.
  bool is_complex = false;
};

struct GradientProgram {
  std::vector<Statement> statements;
  std::map<std::string, std::string> origins;  ///< The tensor of which each name that is not a gradient is a version.
};

/// Reverse-mode differentiation. The new program has the statements of the old one, which the planner drops if nothing
/// needs them, and then computes the gradients of the operands from those of the outputs.
GradientProgram differentiate(const Program& program, const GradientRequest& request);

}  // namespace tulle::notation
