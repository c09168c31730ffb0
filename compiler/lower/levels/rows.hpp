// The rows of formats that store slots or diagonals. Each is a fiber of numbers from 0, some of which are padding.
#pragma once

#include "compiler/lower/levels/level.hpp"

namespace tulle::lower {

std::unique_ptr<Level> make_row_level(Arguments& arguments, const plan::Operand& operand);

}  // namespace tulle::lower
