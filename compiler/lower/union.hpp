#pragma once

#include "compiler/lower/writer.hpp"

namespace tulle::lower {

/// `lower_nest`, for a nest that unites its operands' fibers.
ir::Block lower_union(const plan::Nest& nest, Pass pass, Arguments& arguments);

}  // namespace tulle::lower
