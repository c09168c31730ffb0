#pragma once

#include "compiler/notation/syntax.hpp"

namespace tulle::notation {

/// Whether an application or a reduction varies smoothly with its operand number `position`, almost everywhere.
bool passes_gradient(const Expr& expr, int position);

/// The chain rule for one operator: `adjoint` times the derivative of `application` by that operand, unconjugated.
/// The result is absent wherever `adjoint` is.
Expr pull_back(const Expr& application, int position, const Expr& adjoint, bool is_complex);

}  // namespace tulle::notation
