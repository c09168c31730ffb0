// What a host may do to the process around Tulle.
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <tulle/tulle.hpp>

#include "tests/support/child.hpp"
#include "tests/support/scratch_cache.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

/// The bytes of executable memory that no file backs.
std::uintptr_t generated_code_bytes() {
  std::uintptr_t total = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") == std::string::npos || line.find_first_of("/[") != std::string::npos) continue;
    total += std::stoul(line.substr(line.find('-') + 1), nullptr, 16) - std::stoul(line, nullptr, 16);
  }
  return total;
}

class Process : public testing::Test {
 protected:
  /// Each factor needs code of its own.
  static Kernel scaled_sums(int factor) { return compile(fmt::format("y(i) = {} * A(i,j)", factor)); }

  bool is_right(const Kernel& kernel, int factor) const {
    const Tensor y;
    kernel({{"y", y}, {"A", a}}, {.threads = 2, .min_chunk_work = 0});
    return cells_of(y) == matrix_product(cells_, Reals(30, factor), 30);
  }

 private:
  ScratchCache cache_;
  const Reals cells_ = random_cells(30 * 30, 0.3, 1);

 protected:
  const Tensor a = tensor_of({30, 30}, cells_, csr);
};

TEST_F(Process, CompilesAndCallsOnManyThreads) {
  const Kernel shared = scaled_sums(100);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&, thread] {
      for (int turn = 0; turn < 8; ++turn) {
        const int factor = 2 + (thread + turn) % 8;
        EXPECT_TRUE(is_right(scaled_sums(factor), factor));
        EXPECT_TRUE(is_right(shared, 100));
      }
    });
  }
}

TEST_F(Process, ForksWhileOtherThreadsCompile) {
  const Kernel shared = scaled_sums(100);
  ASSERT_TRUE(is_right(shared, 100));
  std::atomic<int> latest = 1000;
  const auto keep_compiling = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const int factor = ++latest;
      EXPECT_TRUE(is_right(scaled_sums(factor), factor) && is_right(shared, 100));
    }
  };
  const std::jthread first(keep_compiling), second(keep_compiling);
  for (int forks = 0; forks < 8; ++forks) {
    const pid_t child = in_child([&] {
      alarm(120);  // A lock that was taken at the fork would hang it.
      EXPECT_TRUE(is_right(scaled_sums(latest), latest));
      EXPECT_TRUE(is_right(scaled_sums(forks + 2), forks + 2));
      EXPECT_TRUE(is_right(shared, 100));
    });
    ASSERT_EQ(status_of(child), 0);
  }
}

TEST_F(Process, FreesCodeWithItsLastKernelOrBinding) {
  const std::uintptr_t before = generated_code_bytes();
  {
    const Tensor y;
    Binding step = scaled_sums(7).bind({{"y", y}, {"A", a}});
    const std::uintptr_t with_binding = generated_code_bytes();
    EXPECT_GT(with_binding, before);
    for (int factor = 8; factor < 12; ++factor) EXPECT_TRUE(is_right(scaled_sums(factor), factor));
    EXPECT_EQ(generated_code_bytes(), with_binding);
    step();
    EXPECT_TRUE(y.has_storage());
  }
  EXPECT_EQ(generated_code_bytes(), before);
}

}  // namespace
}  // namespace tulle::tests
