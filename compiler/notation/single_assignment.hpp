#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/notation/algebra.hpp"
#include "compiler/notation/program.hpp"

namespace tulle::notation {

/// Makes names that are neither a program's nor each other's.
class FreshNames {
 public:
  explicit FreshNames(const Program& program);
  /// `wanted`, or else that with a number.
  std::string take(const std::string& wanted);

 private:
  std::set<std::string> taken_;
};

/// Subscripts for every cell of the tensor: those of `access`, with new names for any that repeat.
Names distinct_subscripts(const Expr& access, FreshNames& names);

/// A program in which no value is overwritten, and no statement binds an index twice. An update follows a copy of the
/// old version to the new one. Operands keep their names, and so does the last version of any other tensor.
struct SingleAssignment {
  std::vector<Statement> statements;
  std::map<std::string, std::string> origins;  ///< The tensor of which each assigned name is a version.
  std::map<std::string, std::string> latest;   ///< The last version of each tensor.
};

SingleAssignment to_single_assignment(const Program& program, FreshNames& names);

}  // namespace tulle::notation
