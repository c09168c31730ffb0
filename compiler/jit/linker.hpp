#pragma once

#include <memory>
#include <string_view>

#include "compiler/jit/jit.hpp"

namespace tulle::jit {

/// Loads an object file into this process. It needs neither Clang nor a code generator.
std::unique_ptr<Module> link_object(std::string_view object);

}  // namespace tulle::jit
