#pragma once

#include "compiler/lower/writer.hpp"

namespace tulle::lower {

/// The body of the function that makes one pass over a chunk of the nest.
ir::Block lower_nest(const plan::Nest& nest, Pass pass, Arguments& arguments);

/// The body of the function that folds a partial result into the result.
ir::Block lower_combination(const plan::Nest& nest);

}  // namespace tulle::lower
