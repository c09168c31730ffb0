// The values of a call's arguments, from their syntax. Clang cannot evaluate them, since `Format` is no literal type.
#pragma once

#include <string>
#include <vector>

#include <clang/Basic/SourceLocation.h>
#include <tulle/error.hpp>
#include <tulle/kernel.hpp>

namespace clang {
class ASTContext;
class CallExpr;
class StringLiteral;
}  // namespace clang

namespace tulle::extract {

/// Thrown for what is wrong in the user's source.
struct Mistake {
  clang::SourceLocation place;
  std::string message;
};

struct Text {
  std::string value;
  const clang::StringLiteral* literal = nullptr;  ///< Null for a default-constructed string.
};

/// The arguments of `compile`.
struct Request {
  Text notation;
  std::vector<Declaration> declarations;
  Options options;
};

/// Follows `const` variables, template arguments and functions that only return a value. Throws a `Mistake` at
/// anything else.
Request evaluate_request(const clang::ASTContext& unit, const clang::CallExpr& call);

/// At the character of the literal that the error points to, if it points into `text`, and otherwise at `elsewhere`.
Mistake mistake_in(const clang::ASTContext& unit, const Text& text, const Error& error,
                   clang::SourceLocation elsewhere);

}  // namespace tulle::extract
