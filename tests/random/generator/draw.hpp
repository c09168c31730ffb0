#pragma once

#include <tulle/tensor.hpp>

#include "tests/random/generator/dice.hpp"
#include "tests/random/generator/program.hpp"

namespace tulle::tests {

/// A well-formed program, with the shapes, formats and types of its tensors.
ProgramModel draw_program(Dice& dice);

/// A preset or a map of levels, with widths that suffice. A result's can hold any contents.
Format draw_format(Dice& dice, const TensorModel& model, Type type);

/// An operand, or what a stated result holds before the call.
Tensor draw_tensor(Dice& dice, const TensorModel& model);

/// Takes the liberties that the format allows and `pack` does not: any order, duplicates and gaps.
Storage disarrange(Dice& dice, const Storage& storage);

}  // namespace tulle::tests
