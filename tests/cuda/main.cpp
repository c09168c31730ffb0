// The tests of the CUDA back end run on the emulator or, with TULLE_DEVICE=gpu, on the GPU.
#include <cstdlib>
#include <iostream>

#include <gmock/gmock.h>
#include <tulle/error.hpp>

#include "tests/cuda/emulator/emulator.hpp"
#include "tests/support/nvrtc.hpp"

int main(int count, char** words) {
  using namespace tulle;
  testing::InitGoogleMock(&count, words);
  const bool uses_gpu =
      std::getenv("TULLE_DEVICE") != nullptr && std::getenv("TULLE_DEVICE") == std::string_view("gpu");
  try {
    if (const auto reason = tests::why_nvrtc_is_missing()) {
      constexpr int skipped = 77;
      std::cerr << *reason << '\n';
      return uses_gpu ? 1 : skipped;
    }
    const ContextScope scope(
        {.device = uses_gpu ? current_device()
                            : tests::make_emulator({.compiles_twice = std::getenv("TULLE_SM_90") != nullptr})});
    return RUN_ALL_TESTS();
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
