#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <tulle/kernel/elementary.hpp>
#include <tulle/kernel/fiber_bits.hpp>
#include <tulle/kernel/search.hpp>
#include <tulle/kernel/skipped.hpp>
#include <tulle/kernel/workspace.hpp>

#include "runtime/execute/scratch.hpp"

namespace tulle::kernel {
namespace {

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

TEST(Searches, FindTheEndOfARun) {
  for (const i64 length : {1, 7, 8, 9, 127, 128, 129, 400}) {
    for (const i64 rest : {0, 1, 20}) {
      std::vector<u8> sorted(3 + length, 5);
      sorted.resize(3 + length + rest, 255);
      EXPECT_EQ(run_end(sorted.data(), 3, std::ssize(sorted)), 3 + length);
    }
  }
}

class Scratches : public testing::TestWithParam<i64> {
 protected:
  ScratchBlocks scratch{GetParam()};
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
      workspace.at(coordinate) *= 2;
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

TEST_P(Scratches, BitsKnowOnlyTheirCurrentFiber) {
  const std::vector<u32> words = {0, 1, 2, 3, 4, 5, 0, 5, 1, 0, 0, 0, 0};
  const std::vector<u64> masks = {0b100100, (u64{1} << 63) + 1, 1, 1, 1, 7, 0b100010, 3, 1, 0, 0, 0, 0};
  FiberBits table(task, 0, 384, words.data(), masks.data());
  const auto common_with = [&](i64 begin, i64 end) {
    return count_common(words.data(), masks.data(), begin, end, table);
  };
  table.cover(0, 6);
  EXPECT_EQ(common_with(0, 6), 10);
  EXPECT_EQ(common_with(0, 4), 6);
  EXPECT_EQ(common_with(6, 8), 3);
  EXPECT_EQ(common_with(6, 6), 0);
  table.cover(8, 9);
  EXPECT_EQ(common_with(0, 6), 1);
  EXPECT_EQ(common_with(6, 8), 0);
}

TEST_P(Scratches, TalliesForgetEarlierFibersAndTasks) {
  for (int round = 0; round < 2; ++round) {
    Overflow<f64> overflow(task, 0, 0.0);
    Tally<f64> tally(task, 2, 10, 0.0, overflow);
    for (int fiber = 0; fiber < 2; ++fiber) {
      for (const i64 coordinate : {9, 3, 9, 0, 3}) tally.mark(coordinate);
      EXPECT_EQ(tally.take_count(), 3);
    }
  }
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
