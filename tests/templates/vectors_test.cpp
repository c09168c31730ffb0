// Built for the portable fallbacks, for this processor, and for AVX-512.
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>
#include <vector>

#include <gtest/gtest.h>
#include <tulle/kernel/interleave.hpp>
#include <tulle/kernel/lane_sums.hpp>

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

TEST(Interleaving, DropsWhatItSeesLookingBack) {
  for (i64 end = 2; end < 20; ++end) {
    f32 total = 100;
    sum_interleaved<4, true>(2, end, total, [](i64 at, f32& own) { own += at < 2 ? not_a_number<f32> : f32(at); });
    EXPECT_EQ(total, 100 + end * (end - 1) / 2 - 1);
  }
}

template <class T>
void check_lane_sums() {
  constexpr i64 lanes = lane_count<T>;
  std::vector<T> values(11 * lanes);
  std::iota(values.begin(), values.end(), T{0});
  i64 next = 0;
  for_lane_sums<T>(
      0, 11, [&](i64 at, auto& sums) { sums += make_lanes<T, false, 1>().load(&values[at * lanes]); },
      [&](i64 at, T sum) {
        EXPECT_EQ(at, next++);
        EXPECT_EQ(sum, at * lanes * lanes + lanes * (lanes - 1) / 2);
      });
  EXPECT_EQ(next, 11);
}

TEST(LaneSums, ComeOutInOrder) {
  check_lane_sums<f32>();
  check_lane_sums<f64>();
}

template <class T, class Offset>
void check_picks(i64 groups) {
  const Fence values_fence;
  const Fence offsets_fence;
  T* const values = values_fence.before<T>(4 * groups);
  auto* const offsets = offsets_fence.before<Offset>(2 * groups);
  std::iota(values, values + 4 * groups, T{0});
  for (i64 entry = 0; entry < 2 * groups; ++entry) offsets[entry] = Offset(entry * 7 % 11 % 4);
  std::vector<T> picked(2 * groups);
  for_tiles<T, 32, 0>(0, 2 * groups, [&](i64 entry, auto lanes) {
    lanes.store(&picked[entry], lanes.template pick<2, 4>(values + entry * 2, offsets + entry));
  });
  for (i64 entry = 0; entry < 2 * groups; ++entry) EXPECT_EQ(picked[entry], entry / 2 * 4 + offsets[entry]);
}

TEST(Tiles, PickFromGroupsAndTouchNothingPastThem) {
  for (i64 groups = 0; groups < 40; ++groups) {
    check_picks<f32, u8>(groups);
    check_picks<f32, i64>(groups);
    check_picks<f64, u32>(groups);
  }
}

}  // namespace
}  // namespace tulle::kernel
