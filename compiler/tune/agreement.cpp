#include "compiler/tune/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "runtime/storage/values.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle::tuning {
namespace {

/// Half of the type's digits.
double tolerance(Type type) {
  if (type == f16 || type == bf16) return 0x1p-4;
  return type == f32 || type == c64 ? 0x1p-12 : 0x1p-26;
}

double mean_magnitude(std::span<const double> numbers) {
  double mean = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) mean += std::abs(number) / static_cast<double>(numbers.size());
  }
  return mean;
}

bool are_close(const Buffer& expected, const Buffer& actual, double tolerance) {
  const bool has_two_parts = is_complex(expected.type());
  const Buffer left = adjacent(expected, has_two_parts ? c128 : f64);
  const Buffer right = adjacent(actual, left.type());
  const std::size_t count = left.size() * (has_two_parts ? 2 : 1);
  const std::span<const double> numbers(elements<double>(left), count);
  // A sum that cancels keeps the rounding of its terms, for whose size the other values stand in.
  const double typical = mean_magnitude(numbers);
  return std::ranges::equal(numbers, std::span(elements<double>(right), count), [&](double a, double b) {
    if (!std::isfinite(a)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <= tolerance * (std::abs(a) + typical);
  });
}

}  // namespace

bool agree(const Tensor& expected, const Tensor& actual, Type coarsest) {
  if (!same_pattern(expected.storage(), actual.storage())) return false;
  const Buffer left = adjacent(position_values(expected.storage()));
  const Buffer right = adjacent(position_values(actual.storage()));
  const Type type = left.type();
  if (is_real(type) || is_complex(type)) return are_close(left, right, std::max(tolerance(type), tolerance(coarsest)));
  return left.size() == 0 || std::memcmp(left.data(), right.data(), left.size() * size_of(type)) == 0;
}

}  // namespace tulle::tuning
