// Where an expression is present. Elsewhere it has its fill value, and no loop needs to go there.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "compiler/plan/access.hpp"

namespace tulle::plan {

struct Term;
using TermPtr = std::shared_ptr<const Term>;
struct Support;
using SupportPtr = std::shared_ptr<const Support>;

/// A condition with no negation in it, so taking an undecided part as true gives an upper bound.
struct Support {
  enum class Kind : std::uint8_t {
    all,      ///< Of no parts: everywhere.
    any,      ///< Of no parts: nowhere.
    stored,   ///< `access` has an entry.
    test,     ///< `condition` holds; it depends on indices and patterns, never on values.
    reduced,  ///< The one part holds for some value of `bound`.
  };

  Kind kind = Kind::all;
  std::vector<SupportPtr> parts;
  AccessPtr access;
  TermPtr condition;
  Indices bound;
  Indices indices;  ///< Those that it depends on.
  std::string key;  ///< Equal keys mean equal conditions.

  bool is_everywhere() const { return kind == Kind::all && parts.empty(); }
  bool is_nowhere() const { return kind == Kind::any && parts.empty(); }
};

SupportPtr everywhere();
SupportPtr nowhere();
SupportPtr where_stored(const AccessPtr& access);
SupportPtr where_true(const TermPtr& condition);
SupportPtr where_all(const std::vector<SupportPtr>& parts);
SupportPtr where_any(const std::vector<SupportPtr>& parts);
SupportPtr where_reduced(const Indices& bound, const SupportPtr& part);

/// The accesses that are stored wherever `support` holds.
std::vector<AccessPtr> required_accesses(const Support& support);

/// Whether it holds just where each of some accesses has an entry.
bool is_product(const Support& support);

}  // namespace tulle::plan
