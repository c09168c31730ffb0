// An operand that is unsorted or has duplicates cannot be merged or searched, but a nest can scan it: take its entries
// one by one, as they lie. That needs no conversion, and is right if the entries' order and grouping cannot matter.
#pragma once

#include "compiler/plan/arrange.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Makes the nest accumulate if duplicates would make it reach a cell twice. False if it cannot.
bool accumulate_duplicates(Arrangement& arrangement, const std::optional<Scalar>& background);

/// Whether each operand that is not walkable is scanned rightly.
bool scans_are_sound(const Nest& nest);

}  // namespace tulle::plan
