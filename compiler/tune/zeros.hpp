#pragma once

#include <string>

#include "compiler/notation/program.hpp"

namespace tulle::tuning {

/// Whether, among finite values, the program's values are the same whichever of the operand's zeros are stored.
bool ignores_stored_zeros(const notation::Program& program, const std::string& operand);

}  // namespace tulle::tuning
