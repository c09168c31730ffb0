// Built for the portable fallbacks, for this processor, and for AVX-512.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>
#include <tulle/kernel/complex_tile.hpp>
#include <tulle/kernel/elementary.hpp>
#include <tulle/kernel/interleave.hpp>
#include <tulle/kernel/lane_sums.hpp>
#include <tulle/kernel/panel.hpp>
#include <tulle/kernel/run_ends.hpp>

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
    lanes.restore(values + first, lanes.reload(values + first) + T{1});
    total += lanes.reduce(lanes.load(values + first) - T{1}, Add{}, 0);
    least = min(least, lanes.reduce(lanes.load(values + first), Min{}, infinity<T>));
  });
  EXPECT_EQ(total, count > 0 ? count * (count + 1) + 1 : 0) << count;
  EXPECT_EQ(least, count > 0 ? 4 : infinity<T>) << count;
}

TEST(Tiles, CoverAnyExtentAndTouchNothingPastIt) {
  for (i64 count = 0; count < 150; ++count) {
    check_tiles<f32>(count, [&](const auto& body) { for_tiles<f32, 48, 21>(0, count, body); });
    check_tiles<f64>(count, [&](const auto& body) { for_tiles<f64, 0, 16>(0, count, body); });
  }
  check_tiles<f32>(100, [](const auto& body) { for_exact_tiles<f32, 32, 100>(body); });
  check_tiles<f64>(7, [](const auto& body) { for_exact_tiles<f64, 0, 7>(body); });
}

template <class Part>
void check_complex_tiles(i64 count) {
  using T = Complex<Part>;
  const auto change = [](auto value) { return T{2, -3} * value - conj(value) * value * T{1, 4} + -value; };
  const auto original = [](i64 at) { return T{Part(at), Part(3 - 2 * at)}; };
  const Fence fence;
  T* const values = fence.before<T>(count);
  for (i64 at = 0; at < count; ++at) values[at] = original(at);
  T total{};
  for_tiles<T, 16, 0>(0, count, [&](i64 first, auto lanes) {
    lanes.store(values + first, change(lanes.load(values + first)));
    total = total + lanes.reduce(lanes.load(values + first) + T{1, 1}, Add{}, T{});
  });
  for (i64 at = 0; at < count; ++at) {
    EXPECT_TRUE(values[at] == change(original(at))) << at << " of " << count;
    total = total - values[at] - T{1, 1};
  }
  EXPECT_TRUE(total == T{}) << count;
}

TEST(Tiles, OfComplexNumbersAgreeWithSingleOnes) {
  for (i64 count = 0; count < 40; ++count) {
    check_complex_tiles<f32>(count);
    check_complex_tiles<f64>(count);
  }
}

TEST(Tiles, ConvertAndStrideAndTouchNothingPastTheEnd) {
  for (i64 count = 1; count < 40; ++count) {
    const Fence bytes_fence;
    const Fence halves_fence;
    const Fence spaced_fence;
    i8* const bytes = bytes_fence.before<i8>(count);
    auto* const halves = halves_fence.before<bf16>(count);
    f32* const spaced = spaced_fence.before<f32>(3 * count - 2);
    std::iota(bytes, bytes + count, i8{-9});
    for_tiles<f64, 16, 0>(0, count, [&](i64 first, auto lanes) {
      lanes.store(halves + first, lanes.choose(lanes.load(bytes + first) > 0, lanes.load(bytes + first), 0.5));
      lanes.scatter(spaced + 3 * first, 3, lanes.load(halves + first));
      lanes.store(halves + first, 2 * lanes.gather(spaced + 3 * first, 3));
    });
    for (i64 at = 0; at < count; ++at) EXPECT_EQ(widen(halves[at]), at > 9 ? 2 * (at - 9) : 1);
  }
}

template <class T>
void check_halves() {
  std::vector<T> halves(1 << 16);
  for (u32 bits = 0; bits < halves.size(); ++bits) halves[bits].bits = u16(bits);
  std::vector<f32> wide(halves.size());
  std::vector<T> scaled(halves.size());
  for_tiles<f32, 16, 0>(0, std::ssize(halves), [&](i64 first, auto lanes) {
    lanes.store(&wide[first], lanes.load(&halves[first]));
    lanes.store(&scaled[first], lanes.load(&halves[first]) * 1.5F);
  });
  for (u32 bits = 0; bits < halves.size(); ++bits) {
    const f32 expected = widened<T, f32>(bits);
    ASSERT_EQ(std::isnan(expected), std::isnan(wide[bits]) && std::isnan(widen(scaled[bits]))) << bits;
    if (std::isnan(expected)) continue;
    ASSERT_EQ(wide[bits], expected) << bits;
    ASSERT_EQ(scaled[bits].bits, (narrowed<T, u32>(expected * 1.5F))) << bits;
  }
}

TEST(Tiles, ConvertEveryHalfAsSingleValuesDo) {
  check_halves<f16>();
  check_halves<bf16>();
}

template <class T>
std::vector<T> numbers_of_every_size() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers = {0, -T{0}, infinity<T>, -infinity<T>, not_a_number<T>, Limits::max(), Limits::denorm_min()};
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    const int steps = std::abs(power) <= 10 ? 500 : 3;
    for (int step = 0; step < steps; ++step) {
      const T number = std::ldexp(1 + T(step) / T(steps), power);
      numbers.insert(numbers.end(), {number, -number});
    }
  }
  return numbers;
}

template <class T>
void check_function(const auto& function, long double (*reference)(long double)) {
  const std::vector<T> numbers = numbers_of_every_size<T>();
  std::vector<T> tiled(numbers.size());
  for_tiles<T, 16, 0>(0, std::ssize(numbers), [&](i64 first, auto lanes) {
    lanes.store(&tiled[first], function(lanes.load(&numbers[first])));
  });
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    const long double exact = reference(numbers[at]);
    const auto rounded = static_cast<T>(exact);
    const T unit = std::nextafter(std::abs(rounded), infinity<T>) - std::abs(rounded);
    for (const T found : {function(numbers[at]), tiled[at]}) {
      if (std::isnan(rounded)) ASSERT_TRUE(std::isnan(found)) << numbers[at];
      else if (std::isinf(rounded) || exact == 0)
        ASSERT_TRUE(found == rounded && std::signbit(found) == std::signbit(rounded)) << numbers[at];
      else ASSERT_LE(std::abs(found - exact), 3 * unit) << numbers[at];
    }
  }
}

template <class T>
void check_functions() {
  check_function<T>([](auto x) { return exp(x); }, expl);
  check_function<T>([](auto x) { return log(x); }, logl);
  check_function<T>([](auto x) { return tanh(x); }, tanhl);
  check_function<T>([](auto x) { return sqrt(x); }, sqrtl);
  EXPECT_EQ(exp(T{0}), 1);
  EXPECT_EQ(tanh(T{30}), 1);
}

TEST(Functions, AreWithinThreeUnitsInTheLastPlace) {
  check_functions<f32>();
  check_functions<f64>();
}

template <class Coordinate>
void check_runs() {
  const std::vector<i64> lengths = {1, 1, 3, 63, 64, 65, 2, 200, 1, 30, 30, 5, 1};
  const i64 count = std::reduce(lengths.begin(), lengths.end());
  const Fence fence;
  auto* const coordinates = fence.before<Coordinate>(count);
  for (i64 run = 0, at = 0; run < std::ssize(lengths); at += lengths[run++])
    std::fill_n(coordinates + at, lengths[run], 20 * run);
  RunEnds runs(coordinates, count);
  for (i64 run = 0, at = 0; run < std::ssize(lengths); at += lengths[run++]) {
    ASSERT_EQ(runs.next(at), at + lengths[run]);
    ASSERT_EQ(skim(coordinates, at / 2, count, (20 * run) + 1), at + lengths[run]);
  }
  EXPECT_EQ(skim(coordinates, 0, count, i64{1} << 40), count);
}

TEST(Coordinates, AreScannedToTheirEndAndNoFurther) {
  check_runs<u8>();
  check_runs<u32>();
  check_runs<i64>();
}

TEST(Interleaving, AddsEachTermOnce) {
  for (i64 end = 3; end < 20; ++end) {
    f64 total = 100;
    interleaved<4>(3, end, total, Add{}, [](i64 at, f64& own) { own += f64(at); });
    EXPECT_EQ(total, 100 + end * (end - 1) / 2 - 3);
  }
}

TEST(Interleaving, DropsWhatItSeesLookingBack) {
  for (i64 end = 2; end < 20; ++end) {
    f32 total = 100;
    interleaved<4, true>(2, end, total, Add{}, [](i64 at, f32& own) { own += at < 2 ? not_a_number<f32> : f32(at); });
    EXPECT_EQ(total, 100 + end * (end - 1) / 2 - 1);
    f64 least = 100;
    interleaved<4, true>(2, end, least, Min{}, [](i64 at, f64& own) { own = min(own, f64(at)); });
    EXPECT_EQ(least, end > 2 ? 2 : 100);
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
