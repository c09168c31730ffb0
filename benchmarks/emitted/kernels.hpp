#pragma once

#include <map>
#include <string>

#include <tulle/kernel.hpp>

namespace tulle::benchmarks {

/// Of every dense matrix. The kernels whose names end in `-any` are not told.
constexpr std::int64_t dense_columns = 32;

using Kernels = std::map<std::string, Kernel>;

/// With C linkage, so that `dlsym` finds it in the libraries that are built from the same source.
extern "C" void compile_kernels(Kernels& kernels);

}  // namespace tulle::benchmarks
