// Times bound calls on device tensors beside cuSPARSE's fastest algorithm, and checks the results against its.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <limits>

#include <tulle/device.hpp>
#include <tulle/kernel.hpp>

#include "benchmarks/gpu/cusparse.hpp"
#include "benchmarks/inputs.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

constexpr std::int64_t width = 32;
constexpr int rounds = 5;
constexpr int calls_per_round = 20;

struct Contest {
  Arguments arguments;  ///< The result comes last.
  Tensor expected;
  std::vector<Call> peers;
};

Tensor random_on_device(const Shape& shape, Type type = f32) { return to_device(random_tensor(shape, type)); }
Tensor single_on_device(const Tensor& matrix) { return to_device(convert(matrix, f32)); }

Contest spmv(const Tensor& matrix) {
  const Tensor a = to_device(matrix);
  const Tensor x = random_on_device({a.extent(1)}, f64);
  const Tensor y = random_on_device({a.extent(0)}, f64);
  return {{{"A", a}, {"x", x}, {"y", y.clone()}}, y, cusparse_spmv(a, x, y)};
}

Contest spmm(const Tensor& matrix) {
  const Tensor a = single_on_device(matrix);
  const Tensor b = random_on_device({a.extent(1), width});
  const Tensor c = random_on_device({a.extent(0), width});
  return {{{"A", a}, {"B", b}, {"C", c.clone()}}, c, cusparse_spmm(a, b, c)};
}

Contest sddmm(const Tensor& matrix) {
  const Tensor a = single_on_device(matrix);
  const Tensor x = random_on_device({a.extent(0), width});
  const Tensor y = random_on_device({a.extent(1), width});
  const Tensor s = a.clone();
  return {{{"A", a}, {"X", x}, {"Y", y}, {"S", Tensor()}}, s, cusparse_sddmm(x, y, s)};
}

Contest fused(const Tensor& matrix) {
  const Contest scores = sddmm(matrix);
  const Tensor v = random_on_device({matrix.extent(1), width});
  Contest contest{{scores.arguments.begin(), scores.arguments.end() - 1}, random_on_device({matrix.extent(0), width})};
  contest.arguments.insert(contest.arguments.end(), {{"V", v}, {"O", contest.expected.clone()}});
  for (const Call& product : cusparse_spmm(scores.expected, v, contest.expected)) {
    contest.peers.emplace_back([=] { scores.peers.at(0)(), product(); });
  }
  return contest;
}

void compare(const Tensor& ours, const Tensor& theirs) {
  const Buffer a = to_host(ours).values().copy_as(f64);
  const Buffer b = to_host(theirs).values().copy_as(f64);
  const double tolerance = ours.type() == f32 ? 1e-3 : 1e-10;
  const auto are_close = [&](double x, double y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); };
  if (!std::ranges::equal(a.as<double>(), b.as<double>(), are_close)) fail("Tulle's result differs from cuSPARSE's");
}

/// The least time of each call, in microseconds. They take turns.
std::vector<double> time_calls(const std::vector<Call>& calls) {
  using Clock = std::chrono::steady_clock;
  const std::shared_ptr<Device> device = current_device();
  std::vector<double> least(calls.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t side = 0; side < calls.size(); ++side) {
      device->synchronise(nullptr);
      const auto start = Clock::now();
      for (int call = 0; call < calls_per_round; ++call) calls[side]();
      device->synchronise(nullptr);
      least[side] = std::min(least[side],
                             std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls_per_round);
    }
  }
  return least;
}

void run_row(const std::string& notation, double goal, Contest (*pose)(const Tensor&),
             const std::vector<Input>& inputs) {
  fmt::print("{}\n", notation);
  const Kernel kernel = compile(notation, {}, {.target = Target::cuda});
  double log_sum = 0;
  int count = 0;
  for (const Input& input : inputs) {
    if (input.family != Family::matrices) continue;
    const Contest contest = pose(input.load());
    Binding binding = kernel.bind(contest.arguments);
    std::vector<Call> calls = contest.peers;
    calls.emplace_back([&] { binding(); });
    const std::vector<double> times = time_calls(calls);
    compare(contest.arguments.back().tensor, contest.expected);
    const double peer = *std::min_element(times.begin(), times.end() - 1);
    fmt::print("  {:<28} {:5.2f}x | Tulle {:8.1f} us | cuSPARSE {:8.1f} us\n", input.name, peer / times.back(),
               times.back(), peer);
    log_sum += std::log(peer / times.back());
    ++count;
  }
  fmt::print("  geometric mean {:.2f}, goal {}\n", std::exp(log_sum / count), goal);
}

}  // namespace
}  // namespace tulle::benchmarks

int main() try {
  using namespace tulle::benchmarks;
  const char* const data = std::getenv("TULLE_DATA");
  tulle::current_device();
  const std::vector<Input> inputs = list_inputs(data != nullptr ? data : "");
  const std::string scores = "S(i,j) = pattern(A(i,j)) * X(i,k) * Y(j,k)";
  run_row("y(i) = A(i,j) * x(j)", 1.1, spmv, inputs);
  run_row("C(i,k) = A(i,j) * B(j,k)", 1.5, spmm, inputs);
  run_row(scores, 2, sddmm, inputs);
  run_row(scores + "; O(i,l) = S(i,j) * V(j,l)", 2.5, fused, inputs);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
