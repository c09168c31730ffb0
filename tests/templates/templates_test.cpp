// Built twice: for the portable fallbacks, and for this processor.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <tulle/kernel/interleave.hpp>
#include <tulle/kernel/search.hpp>
#include <tulle/kernel/skipped.hpp>
#include <tulle/kernel/tile.hpp>
#include <tulle/kernel/workspace.hpp>

#include "runtime/execute/scratch.hpp"

namespace tulle::kernel {
namespace {

/// Arrays that end where an unreadable page begins.
class Fence {
 public:
  Fence() { mprotect(pages_ + page_, page_, PROT_NONE); }
  Fence(const Fence&) = delete;
  ~Fence() { munmap(pages_, 2 * page_); }

  template <class T>
  T* before(i64 count) const {
    return reinterpret_cast<T*>(pages_ + page_) - count;
  }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  char* pages_ =
      static_cast<char*>(mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

template <class T>
void check_tiles(i64 count, const auto& for_each_tile) {
  const Fence fence;
  T* const values = fence.before<T>(count);
  std::iota(values, values + count, T{1});
  T total = 0;
  T least = infinity<T>;
  for_each_tile([&](i64 first, auto lanes) {
    lanes.store(values + first, max(abs(T{-2} * lanes.load(values + first)), T{3}));
    total += lanes.reduce(lanes.load(values + first), Add{}, 0);
    least = min(least, lanes.reduce(lanes.load(values + first), Min{}, infinity<T>));
  });
  EXPECT_EQ(total, count > 0 ? count * (count + 1) + 1 : 0) << count;
  EXPECT_EQ(least, count > 0 ? 3 : infinity<T>) << count;
}

TEST(Tiles, CoverAnyExtentAndTouchNothingPastIt) {
  for (i64 count = 0; count < 150; ++count) {
    check_tiles<f32>(count, [&](const auto& body) { for_tiles<f32, 48, 21>(0, count, body); });
    check_tiles<f64>(count, [&](const auto& body) { for_tiles<f64, 0, 16>(0, count, body); });
  }
  check_tiles<f32>(100, [](const auto& body) { for_exact_tiles<f32, 32, 100>(body); });
  check_tiles<f64>(7, [](const auto& body) { for_exact_tiles<f64, 0, 7>(body); });
}

TEST(Interleaving, AddsEachTermOnce) {
  for (i64 end = 3; end < 20; ++end) {
    f64 total = 100;
    sum_interleaved<4>(3, end, total, [](i64 at, f64& own) { own += f64(at); });
    EXPECT_EQ(total, 100 + end * (end - 1) / 2 - 3);
  }
}

TEST(Searches, FindTheLowerBound) {
  std::vector<u16> sorted;
  for (u16 step = 0; step < 200; ++step) sorted.push_back(step / 2 * 3);
  for (const i64 begin : {0, 7, 199, 200}) {
    for (i64 target = 0; target < 305; ++target) {
      const i64 expected = std::lower_bound(sorted.begin() + begin, sorted.end(), target) - sorted.begin();
      EXPECT_EQ(search(sorted.data(), begin, 200, target), expected);
      EXPECT_EQ(seek(sorted.data(), begin, 200, target), expected);
    }
  }
}

class Scratches : public testing::TestWithParam<i64> {
 protected:
  ThreadScratch scratch{GetParam()};
  Task task{.scratch = &scratch};
};

TEST_P(Scratches, WorkspacesDrainInOrderAndComeBackEmpty) {
  constexpr i64 extent = 100000;
  std::mt19937 engine(1);
  for (const int updates : {5000, 3, 0, 60, 5000}) {
    Overflow<f64> overflow(task, 0, 1.0);
    Workspace<f64> workspace(task, 2, extent, 1.0, overflow);
    std::map<i64, f64> expected;
    for (int update = 0; update < updates; ++update) {
      const i64 coordinate = i64(engine() % 4000) * 25;
      workspace.mark(coordinate);
      workspace[coordinate] *= 2;
      expected.try_emplace(coordinate, 1).first->second *= 2;
    }
    std::vector<std::pair<const i64, f64>> drained;
    workspace.drain([&](i64 coordinate, f64 value) { drained.emplace_back(coordinate, value); });
    EXPECT_TRUE(std::ranges::equal(drained, expected));
    workspace.mark(Marks(3, 0b1011));
    workspace.mark(3 * 64 + 1);
    EXPECT_EQ(workspace.take_count(), 3);
  }
}

TEST_P(Scratches, TablesKnowOnlyTheirCurrentFiber) {
  const std::vector<u32> coordinates = {2, 5, 9, 1, 5};
  FiberTable table(task, 0, 10, coordinates.data());
  table.cover(0, 3);
  EXPECT_EQ(table.rank(9), 3);
  table.cover(3, 5);
  EXPECT_EQ(table.rank(9), 0);
  EXPECT_EQ(table.rank(5), 2);
}

INSTANTIATE_TEST_SUITE_P(DenseAndHashed, Scratches, testing::Values(1 << 20, 0));

TEST(Halves, RoundTripAndRoundToEven) {
  for (u32 bits = 0; bits <= 0xffff; ++bits) {
    const f32 wide = widen(f16{u16(bits)});
    ASSERT_TRUE(std::isnan(wide) || narrow<f16>(wide).bits == bits) << bits;
  }
  EXPECT_EQ(widen(f16{1}), 0x1p-24F);
  EXPECT_EQ(widen(narrow<f16>(2049)), 2048);
  EXPECT_EQ(widen(narrow<f16>(2051)), 2052);
  EXPECT_EQ(widen(narrow<f16>(65520)), infinity<f32>);
  EXPECT_EQ(widen(narrow<bf16>(257)), 256);
  EXPECT_EQ(widen(narrow<bf16>(259)), 260);
}

TEST(SkippedCells, CountPastSixtyFourBits) {
  constexpr i64 side = i64{1} << 40;
  EXPECT_EQ(add_skipped(0.0, 1.0, skipped(5, side, side)), 0x1p80);
  EXPECT_EQ(add_skipped(i32{0}, i32{1}, skipped(5, side, side)), -5);
  EXPECT_EQ(multiply_skipped(3.0, -1.0, skipped(5, side, side)), -3);
  EXPECT_EQ(multiply_skipped(3.0, 0.5, skipped(0, side, side)), 0);
}

}  // namespace
}  // namespace tulle::kernel
