// A long-lived host's memory stays flat.
#include <unistd.h>

#include <fstream>
#include <iostream>

#include <fmt/core.h>

#include "tests/faults/heap.hpp"
#include "tests/support/scratch_cache.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

/// After a warm-up, no block may be added to the heap. `TULLE_SOAK` multiplies the repeats.
void expect_flat(int repeats, const std::function<void(int)>& action) {
  constexpr int warm_up = 5;
  const char* const soak = std::getenv("TULLE_SOAK");
  repeats *= soak != nullptr ? std::stoi(soak) : 1;
  for (int turn = 0; turn < warm_up; ++turn) action(turn);
  const std::int64_t resident = resident_bytes();
  const std::int64_t held = heap.live_blocks;
  for (int turn = 0; turn < repeats; ++turn) action(warm_up + turn);
  const std::int64_t growth = heap.live_blocks - held;
  EXPECT_LE(growth, 0);
  std::cout << fmt::format("{} repeats: the heap grew by {} blocks, and resident memory by {} bytes from {}\n", repeats,
                           growth, resident_bytes() - resident, resident);
}

TEST(SteadyMemory, OverBoundCalls) {
  const Reals cells = random_cells(100, 0.3, 1);
  const Tensor a = tensor_of({10, 10}, cells, csr);
  for (const Format& format : {dense, csr, ell}) {
    const Tensor result({10, 10}, format);
    Binding step = compile("R(i,k) = A(i,j) * A(j,k)").bind({{"R", result}, {"A", a}});
    expect_flat(10'000, [&](int /*turn*/) { step(); });
    EXPECT_EQ(cells_of(result), matrix_product(cells, cells, 10));
  }
}

TEST(SteadyMemory, OverDistinctCompiles) {
  const ScratchCache cache;
  expect_flat(50, [](int turn) {
    EXPECT_EQ(evaluate(fmt::format("R = {} * x", 100'000 + turn), {{"x", scalar(2.0)}}).item(), 2 * (100'000 + turn));
  });
}

}  // namespace
}  // namespace tulle::tests
