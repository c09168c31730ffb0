#pragma once

#include <string>
#include <string_view>

namespace tulle::jit {

/// An object file for this CPU, made in this process and from memory alone.
std::string compile_object(std::string_view source);

/// Everything but the source that shapes an object file: LLVM's version, the flags, the CPU and the headers.
std::string describe_toolchain();

}  // namespace tulle::jit
