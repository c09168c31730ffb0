// Decides which slices of its tensors a stage needs on each rank.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mpi/stages.hpp"

namespace tulle::mpi {

/// Whether the tensor is split just as the stage's work is.
bool is_aligned(const Stages& stages, const Stage& stage, const notation::Expr& access);

/// An index's guides are aligned sparse operands, such that a coordinate which none of them stores on a rank adds
/// nothing to that rank's result. Only indices along which some tensor is split are given any.
using Guides = std::map<std::string, std::vector<notation::Expr>>;
Guides find_guides(const Stages& stages, const Stage& stage);

}  // namespace tulle::mpi
