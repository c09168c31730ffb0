#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/ir/stmt.hpp"

namespace tulle::emit {

/// Definitions of the functions, for the namespace `tulle::kernel`. `linkage` goes before each.
std::string print_functions(std::span<const ir::Function> functions, std::string_view linkage);

/// The `#include` lines for the templates that `definitions` use.
std::string print_includes(std::string_view definitions);

/// A constant of the value's own type.
std::string print_constant(const Scalar& value);

}  // namespace tulle::emit
