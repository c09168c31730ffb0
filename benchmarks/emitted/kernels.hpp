#pragma once

#include <map>
#include <string>

#include <tulle/kernel.hpp>

namespace tulle::benchmarks {

using Kernels = std::map<std::string, Kernel>;

/// With C linkage, so that `dlsym` finds it in the libraries that are built from the same source.
extern "C" void compile_kernels(Kernels& kernels);

}  // namespace tulle::benchmarks
