#pragma once

#include <optional>
#include <vector>

#include "compiler/plan/profile.hpp"
#include "compiler/plan/term.hpp"

namespace tulle::plan {

/// A copy of an operand that suits a loop order, with the same stored entries.
struct Conversion {
  AccessPtr access;
  Format format;
  bool is_required = false;  ///< Otherwise the loops may be able to search, scan or stride through it.
};

/// One for each access of `body` that loops in this order would not walk well.
std::vector<Conversion> possible_conversions(const TermPtr& body, const Variables& nesting, const Profile& profile);

}  // namespace tulle::plan
