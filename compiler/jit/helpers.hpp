#pragma once

#include <span>
#include <string_view>

namespace tulle::jit {

struct Helper {
  std::string_view name;
  void* address = nullptr;
};

/// The functions of this process that generated code may call, or that LLVM may turn it into calls of. They are listed
/// and not searched for, since a host such as Python loads Tulle's dependencies out of a search's sight.
std::span<const Helper> helper_functions();

}  // namespace tulle::jit
