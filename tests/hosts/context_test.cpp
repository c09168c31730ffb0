// The host's own threads and memory.
#include <atomic>
#include <filesystem>
#include <thread>

#include <tulle/tulle.hpp>

#include "tests/support/scratch_folder.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

/// Starts a thread for each worker, or else runs them on the caller's, last first.
struct Pool : ThreadPool {
  explicit Pool(bool has_threads) : has_threads(has_threads) {}

  int size() const override { return 3; }
  void run(int workers, void (*work)(void*, int), void* closure) override {
    EXPECT_FALSE(is_running.exchange(true));
    most_workers = std::max(most_workers, workers);
    std::vector<std::jthread> threads;
    for (int worker = workers - 1; worker >= 0; --worker) {
      if (has_threads) threads.emplace_back(work, closure, worker);
      else work(closure, worker);
    }
    threads.clear();
    is_running = false;
  }

  bool has_threads;
  std::atomic<bool> is_running = false;
  int most_workers = 0;
};

struct Allocator : std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (std::this_thread::get_id() != owner) ++calls_from_workers;
    live_bytes += bytes;
    return std::memset(std::pmr::new_delete_resource()->allocate(bytes, alignment), 0xAB, bytes);
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    live_bytes -= bytes;
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::thread::id owner = std::this_thread::get_id();
  std::atomic<int> calls_from_workers = 0;
  std::atomic<std::size_t> live_bytes = 0;
};

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

class Host : public testing::Test {
 protected:
  const Reals cells = random_cells(40 * 40, 0.2, 1);
  const Reals square = matrix_product(cells, cells, 40);
  const Tensor a = tensor_of({40, 40}, cells, csr);
  const Kernel spgemm = compile("C(i,k) = A(i,j) * B(j,k)");
  const std::shared_ptr<Allocator> allocator = std::make_shared<Allocator>();
};

TEST_F(Host, PoolRunsKernelsInAnyOrder) {
  for (const bool has_threads : {false, true}) {
    const auto pool = std::make_shared<Pool>(has_threads);
    const Tensor c({40, 40}, csr);
    spgemm({{"C", c}, {"A", a}, {"B", a}}, {.min_chunk_work = 0, .pool = pool});
    EXPECT_EQ(cells_of(c), square);
    EXPECT_EQ(pool->most_workers, 3);
  }
}

TEST_F(Host, ScopeKeepsAssignmentsConversionsAndFilesOffOpenMP) {
  const std::ptrdiff_t before = threads_in_process();
  const ScratchFolder folder;
  const auto pool = std::make_shared<Pool>(false);
  const ContextScope scope({.pool = pool});
  const auto used_the_pool = [&] { return std::exchange(pool->most_workers, 0) > 1; };
  const Tensor large = tensor_of({600, 600}, random_cells(360000, 0.9, 2), csc);
  EXPECT_TRUE(used_the_pool());
  write(folder / "large.mtx", large);
  used_the_pool();
  EXPECT_EQ(read(folder / "large.mtx").entry_count(), large.entry_count());
  EXPECT_TRUE(used_the_pool());
  const Index i, j;
  const Tensor sums;
  sums(j) = large(i, j);
  EXPECT_TRUE(used_the_pool());
  EXPECT_EQ(threads_in_process(), before);
}

TEST_F(Host, ScopesNestAndInherit) {
  const auto pool = std::make_shared<Pool>(false);
  {
    const ContextScope outer({.threads = 2, .pool = pool});
    {
      const ContextScope inner({.allocator = allocator});
      EXPECT_EQ(current_context().threads, 2);
      EXPECT_EQ(current_context().pool, pool);
    }
    EXPECT_EQ(current_context().allocator, nullptr);
    EXPECT_THAT([] { const ContextScope negative({.threads = -1}); }, fails_with("negative"));
  }
  EXPECT_EQ(current_context().pool, nullptr);
}

TEST_F(Host, PoolCarriesAFailureBackToTheCaller) {
  const Tensor zeros({100}, dense, i32);
  const auto divide = [&] {
    compile("y(i) = x(i) / x(i)")({{"y", Tensor()}, {"x", zeros}},
                                  {.min_chunk_work = 0, .pool = std::make_shared<Pool>(true)});
  };
  EXPECT_THAT(divide, fails_with("division by zero"));
}

TEST_F(Host, AllocatorGivesResultsAndWorkspaces) {
  {
    const Tensor c({40, 40}, csr);
    Binding step = spgemm.bind({{"C", c}, {"A", a}, {"B", a}},
                               {.min_chunk_work = 0, .pool = std::make_shared<Pool>(true), .allocator = allocator});
    step();
    EXPECT_EQ(cells_of(c), square);
    EXPECT_GT(allocator->live_bytes, c.entry_count() * (sizeof(double) + sizeof(int)));
    EXPECT_GT(allocator->calls_from_workers, 0);
  }
  EXPECT_EQ(allocator->live_bytes, 0);
}

TEST_F(Host, ResultsKeepTheirAllocatorAlive) {
  auto own = std::make_shared<Allocator>();
  const std::weak_ptr<Allocator> watched = own;
  Tensor c;
  spgemm({{"C", c}, {"A", a}, {"B", a}}, {.allocator = std::move(own)});
  EXPECT_FALSE(watched.expired());
  c = Tensor();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace tulle::tests
