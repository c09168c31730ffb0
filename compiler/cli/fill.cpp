#include "compiler/cli/fill.hpp"

#include <algorithm>
#include <random>

namespace tulle::cli {
namespace {

template <class T>
T random_value(std::mt19937_64& engine) {
  const auto fraction = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  if constexpr (kernel::Integer<T>) {
    return static_cast<T>(engine() % (std::is_same_v<T, bool> ? 2 : 10));
  } else if constexpr (kernel::ComplexNumber<T>) {
    return kernel::convert<T>(kernel::c128{fraction(), fraction()});
  } else {
    return kernel::convert<T>(fraction());
  }
}

}  // namespace

Tensor filled_tensor(std::string_view name, const Shape& shape, Type type, Fill fill) {
  Tensor tensor(shape, dense, type);
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937_64 engine(seed);
  visit_type(type, [&]<class T>(T /*zero*/) {
    std::ranges::generate(tensor.values<T>(),
                          [&] { return fill == Fill::ones ? kernel::convert<T>(1) : random_value<T>(engine); });
  });
  return tensor;
}

}  // namespace tulle::cli
