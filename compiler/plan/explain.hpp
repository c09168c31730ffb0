#pragma once

#include <string>

#include "compiler/notation/program.hpp"
#include "compiler/plan/plan.hpp"

namespace tulle::plan {

/// Each decision of the plan, for people to read.
std::string explain(const notation::Program& program, const Plan& plan);

/// What a nest computes, in the notation.
std::string statement_of(const Nest& nest);

/// A preset's name where one fits, and otherwise the encoding.
std::string short_name(const Format& format);

}  // namespace tulle::plan
