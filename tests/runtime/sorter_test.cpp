#include "runtime/pack/sorter.hpp"

#include <random>

#include <gtest/gtest.h>

#include "runtime/values/arrays.hpp"

namespace tulle::tests {
namespace {

/// Keys come in clusters of very different sizes and spreads, with repeats, and reach both ends of their type.
template <class Key>
std::vector<Key> clustered_keys(std::size_t count, std::mt19937_64& random) {
  constexpr Key greatest = std::numeric_limits<Key>::max();
  std::vector<Key> keys;
  while (keys.size() < count) {
    const Key spread = greatest >> (random() % (std::numeric_limits<Key>::digits + 1));
    const auto middle = static_cast<Key>(random() & (greatest - spread));
    const Key least = std::array{Key{0}, middle, middle, greatest - spread}[random() % 4];
    for (auto left = random() % (2 << (random() % 9)); left > 0; --left) keys.push_back(least + (random() & spread));
  }
  keys.resize(count);
  std::ranges::shuffle(keys, random);
  return keys;
}

template <class Key>
std::vector<std::size_t> stable_order(const std::vector<Key>& keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t entry) { return keys[entry]; });
  return order;
}

template <class Key>
void expect_stable_sorts() {
  std::mt19937_64 random(1);
  for (const std::size_t count : {1, 2, 15, 16, 17, 80, 81, 300, 1000, 1001, 9000}) {
    const std::vector<Key> original = clustered_keys<Key>(count, random);
    std::vector<Key> keys = original;
    std::vector<Opaque<std::size_t>> origins;
    for (std::size_t entry = 0; entry < count; ++entry) origins.push_back({entry});
    Sorter(keys.data(), origins.data()).sort({0, std::ssize(keys)});
    const std::vector<std::size_t> order = stable_order(original);
    for (std::size_t place = 0; place < count; ++place) {
      ASSERT_EQ(+origins[place].bits, order[place]) << "place " << place << " of " << count;
      ASSERT_EQ(keys[place], original[order[place]]);
    }
  }
}

TEST(Sorter, IsStableOnClusteredKeys) {
  expect_stable_sorts<std::int32_t>();
  expect_stable_sorts<std::int64_t>();
}

template <class Key, int VectorBytes>
void expect_stable_ranks() {
  using Ranks = Ranker<Key, VectorBytes>;
  std::mt19937_64 random(2);
  for (std::int64_t count = 1; count < 70; ++count) {
    const std::vector<Key> keys = clustered_keys<Key>(count, random);
    std::vector<Key> padded(rank_margin + count + rank_margin);
    std::fill_n(std::ranges::copy(keys, padded.begin() + rank_margin).out, rank_margin,
                std::numeric_limits<Key>::max());
    std::vector<Key> places(count + Ranks::lanes);
    for (std::int64_t first = 0; first < count; first += Ranks::lanes) {
      Ranks::rank(&padded[rank_margin], first, {0, count}, &places[first]);
    }
    const std::vector<std::size_t> order = stable_order(keys);
    for (std::int64_t place = 0; place < count; ++place) ASSERT_EQ(places[order[place]], place) << count;
  }
}

TEST(Sorter, RanksAtEveryVectorWidth) {
  expect_stable_ranks<std::int32_t, 16>();
  expect_stable_ranks<std::int32_t, 32>();
  expect_stable_ranks<std::int32_t, 64>();
  expect_stable_ranks<std::int64_t, 16>();
  expect_stable_ranks<std::int64_t, 32>();
  expect_stable_ranks<std::int64_t, 64>();
}

}  // namespace
}  // namespace tulle::tests
