#pragma once

#include "compiler/notation/program.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/plan/profile.hpp"

namespace tulle::plan {

/// Plans any program over any formats. It throws only if one of `choices` cannot be obeyed, or a stated format cannot
/// hold its type's implicit value.
Plan choose_plan(const notation::Program& program, const Signature& signature, const Profile& profile,
                 const Choices& choices);

}  // namespace tulle::plan
