// From a statement of the notation to a term.
#pragma once

#include <map>
#include <string>

#include "compiler/notation/syntax.hpp"
#include "compiler/plan/profile.hpp"
#include "compiler/plan/term.hpp"

namespace tulle::plan {

/// What a tensor's name stands for: a read of where it is stored or, if it is fused, its expression.
struct Definition {
  Indices parameters;
  TermPtr value;
  /// The patterns of the ragged operands that bound its indices. It has no cells outside them.
  Terms domains;
};

using Environment = std::map<std::string, Definition>;

/// Expands each tensor's definition, gives every reduction indices of its own, and casts operands to `arithmetic`.
/// The parameters are the indices of its left side.
Definition interpret(const notation::Statement& statement, const Environment& environment, Type arithmetic,
                     const Profile& profile);

/// The definition of a name that reads `operand`.
Definition definition_of(const OperandPtr& operand);

}  // namespace tulle::plan
