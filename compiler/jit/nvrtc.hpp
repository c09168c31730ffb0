#pragma once

#include <string>

namespace tulle::jit {

struct Cubin {
  std::string image;
  std::string log;  ///< With the registers and spills of each kernel.
};

/// For an architecture such as 80. It needs no driver. Throws if NVRTC is not installed.
Cubin compile_cubin(const std::string& source, int architecture);

}  // namespace tulle::jit
