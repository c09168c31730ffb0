#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <ranges>
#include <utility>

namespace tulle::tests {

/// Random choices that a seed fixes on every platform, which the standard distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t new_seed() { return engine_(); }
  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool percent(int chance) { return between(1, 100) <= chance; }

  template <std::ranges::random_access_range Range>
  auto pick(const Range& choices) {
    return std::ranges::begin(choices)[between(1, static_cast<int>(std::ranges::size(choices))) - 1];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

  template <std::ranges::random_access_range Range>
  void shuffle(Range& items) {
    for (int i = static_cast<int>(items.size()) - 1; i > 0; --i) std::swap(items[i], items[between(0, i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tulle::tests
