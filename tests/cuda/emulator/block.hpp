#pragma once

#include <functional>

#include "tests/cuda/emulator/machine.hpp"

namespace tulle::tests {

/// Runs one block of a grid with a fiber for each thread, which switch at shuffles, barriers and atomics.
/// Throws if threads wait for others that never come.
void run_block(unsigned block, unsigned blocks, unsigned threads, const std::function<void(Machine*)>& thread);

}  // namespace tulle::tests
