// The rules of the notation that need no values, written from the manual.
#pragma once

#include <optional>
#include <vector>

#include "tests/random/generator/program.hpp"

namespace tulle::tests {

/// `node` with the sums over `summed` written where they belong. Empty if that is ambiguous.
std::optional<Node> with_explicit_sums(Node node, const Indices& summed);

/// `types` has one for each tensor; that of an inferred result is `boolean`, which widens nothing.
Type arithmetic_type(const Statement& statement, const std::vector<Type>& types);

}  // namespace tulle::tests
