#pragma once

#include <string>
#include <string_view>

#include "compiler/lower/lower.hpp"

namespace tulle::emit {

/// Definitions of the functions, for the namespace `tulle::kernel`. `linkage` goes before each.
std::string print_functions(const lower::Lowered& lowered, std::string_view linkage);
/// Those of a plan for a GPU, by number.
std::vector<std::string> kernel_names(const lower::Lowered& lowered);

}  // namespace tulle::emit
