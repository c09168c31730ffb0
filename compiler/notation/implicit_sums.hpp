#pragma once

#include <string_view>

#include "compiler/notation/syntax.hpp"

namespace tulle::notation {

/// Sums each index that the right side leaves free and the left side lacks, as deep in the expression as the rules
/// of the notation move it. Throws where that is ambiguous. `text` is the program, for messages.
Statement make_sums_explicit(Statement statement, std::string_view text);

}  // namespace tulle::notation
