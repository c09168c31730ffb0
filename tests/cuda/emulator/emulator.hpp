#pragma once

#include <tulle/device.hpp>

namespace tulle::tests {

struct Emulation {
  bool compiles_twice = false;  ///< NVRTC compiles each source for sm_90 as well.
  bool refuses_host_memory = true;
};

/// A device that runs CUDA source on this thread, and claims to be sm_80.
std::shared_ptr<Device> make_emulator(Emulation options);

}  // namespace tulle::tests
