#pragma once

#include <tulle/device.hpp>

namespace tulle::tests {

/// A device that runs CUDA source on this thread. It refuses copies and launches that mix up host and device memory.
/// It claims to be sm_80, and has NVRTC compile each source for sm_90 as well if `compiles_twice`.
std::shared_ptr<Device> make_emulator(bool compiles_twice);

}  // namespace tulle::tests
