#pragma once

#include <functional>

#include "compiler/plan/term.hpp"

namespace tulle::plan {

/// Splits a sum whose loops only a dense addend keeps from being sparse: `sum[j]((A(i,j) + u(i)) * x(j))` becomes a
/// sum over the entries of `A`, and one that factors. `copy` gives a term's reductions indices of their own.
TermPtr distribute(const TermPtr& reduction, const std::function<TermPtr(const TermPtr&)>& copy);

}  // namespace tulle::plan
