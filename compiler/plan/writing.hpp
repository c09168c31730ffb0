#pragma once

#include <optional>
#include <string>

#include "compiler/plan/arrange.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// One tensor to compute.
struct Assignment {
  std::string name;
  Indices indices;
  TermPtr value;
  /// Empty for a temporary, whose levels follow the loops: dense if `is_dense`, else storing exactly the support.
  std::optional<Format> format;
  bool is_dense = false;
  bool keeps_support = false;  ///< A mask will be made of where a dense result is present.
  bool is_conversion = false;  ///< Its operand must be read as it is.
  std::string owner;           ///< For a temporary, the result of its statement.

  /// What the cells that the loops do not reach must hold; empty if that is the value's fill, whatever it is.
  std::optional<Scalar> background() const;
};

struct Writing {
  Write write = Write::located;
  OperandPtr written;  ///< By the nest.
  OperandPtr result;   ///< The same, unless it is repacked from that.
  AccessPtr pattern;
};

/// The most direct way to write the result that the loop order allows, or the one wanted. Throws if that cannot be.
Writing choose_writing(const Assignment& assignment, const Arrangement& arrangement, std::optional<Write> wanted,
                       const Profile& profile);

/// What the values start as, unless the nest writes each of them exactly once.
std::optional<Scalar> background_of(const Nest& nest, const Assignment& assignment);

/// The access whose pattern the result can share, or null.
AccessPtr shared_pattern(const Assignment& assignment);

/// Whether the first loop passes over the rows of a dense result in order, and reaches most of them.
bool can_paint_rows(const Nest& nest, const Profile& profile);

}  // namespace tulle::plan
