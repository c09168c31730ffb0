// tulle-bench-emitted [SECONDS [INPUT...]] times extracted kernels beside the JIT's, on the square matrices whose
// names match. A ratio is the emitted kernel's time over the JIT's.
#include <dlfcn.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "benchmarks/emitted/kernels.hpp"
#include "benchmarks/inputs.hpp"
#include "benchmarks/measure.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

constexpr double usual_seconds = 0.3;
/// The square of a larger matrix may take minutes.
constexpr std::int64_t most_entries_to_square = 1 << 19;

Kernels load_kernels(const char* path) {
  void* const library = dlopen(path, RTLD_NOW);
  if (library == nullptr) fail("{}", dlerror());
  Kernels kernels;
  reinterpret_cast<decltype(&compile_kernels)>(dlsym(library, "compile_kernels"))(kernels);
  return kernels;
}

/// Sparse operands are the matrix and then its transpose.
Arguments operands_for(const Kernel& kernel, const Tensor& matrix) {
  Arguments operands;
  for (const Parameter& parameter : kernel.parameters()) {
    if (!parameter.is_read) continue;
    const Type type = parameter.type.value_or(f64);
    Tensor operand = convert(matrix, type);
    if (!parameter.format) {
      operand =
          random_tensor(parameter.order == 1 ? Shape{matrix.extent(0)} : Shape{matrix.extent(0), dense_columns}, type);
    } else if (!operands.empty()) {
      Storage transposed = convert(operand, csc).storage();
      transposed.format = operand.format();
      operand = Tensor(transposed);
    }
    operands.push_back({parameter.name, operand});
  }
  return operands;
}

Side side_of(const Kernel& kernel, Arguments arguments) {
  const Tensor result;
  arguments.push_back({kernel.outputs().front(), result});
  const auto binding = std::make_shared<Binding>(kernel.bind(arguments));
  return make_side(kernel.outputs().front(), [binding] { (*binding)(); }, result);
}

void compare(const std::vector<Input>& inputs, double seconds) {
  Kernels jit;
  compile_kernels(jit);
  const std::array emitted = {load_kernels(TULLE_SYSTEM_KERNELS), load_kernels(TULLE_CLANG_KERNELS)};
  fmt::print("{:16} {:20} {:>10} {:>7} {:>7}\n", "kernel", "input", "JIT us", TULLE_SYSTEM_COMPILER, "Clang");
  for (const auto& [name, kernel] : jit) {
    std::array<double, 2> products = {1, 1};
    int count = 0;
    for (const Input& input : inputs) {
      const Tensor matrix = input.load();
      if (name == "spgemm" && matrix.entry_count() > most_entries_to_square) continue;
      const Arguments operands = operands_for(kernel, matrix);
      const Sides sides = {side_of(kernel, operands), side_of(emitted[0].at(name), operands),
                           side_of(emitted[1].at(name), operands)};
      const std::vector<Timing> times = measure(sides, operands.front().tensor.type(), seconds);
      const std::array ratios = {times[1].seconds / times[0].seconds, times[2].seconds / times[0].seconds};
      fmt::print("{:16} {:20} {:10.1f} {:7.2f} {:7.2f}\n", name, input.name, times[0].seconds * 1e6, ratios[0],
                 ratios[1]);
      products = {products[0] * ratios[0], products[1] * ratios[1]};
      ++count;
    }
    if (count == 0) continue;
    fmt::print("{:16} {:31} {:7.2f} {:7.2f}\n", name, "geometric mean", std::pow(products[0], 1.0 / count),
               std::pow(products[1], 1.0 / count));
  }
}

std::vector<Input> choose_inputs(std::span<char* const> patterns) {
  const char* const data = std::getenv("TULLE_DATA");
  std::vector<Input> inputs = list_inputs(data != nullptr ? data : "");
  std::erase_if(inputs, [&](const Input& input) {
    const auto matches = [&](const char* pattern) { return fnmatch(pattern, input.name.c_str(), 0) == 0; };
    const bool is_wanted = patterns.empty() ? input.family == Family::matrices : std::ranges::any_of(patterns, matches);
    return !is_wanted || input.load().shape() != Shape(2, input.load().extent(0));
  });
  if (inputs.empty()) fail("no square matrix matches");
  return inputs;
}

}  // namespace
}  // namespace tulle::benchmarks

int main(int count, char** words) try {
  using namespace tulle::benchmarks;
  compare(choose_inputs({words + std::min(count, 2), words + count}), count > 1 ? std::stod(words[1]) : usual_seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "tulle-bench-emitted: %s\n", error.what());
  return 1;
}
