#include "compiler/tune/contestant.hpp"

#include <algorithm>

#include "compiler/tune/stopwatch.hpp"

namespace tulle::tuning {
namespace {

constexpr double turn_seconds = 0.015;
/// Threads fall asleep during a compile, and until they are all back, calls take twice their time or more.
constexpr double waking_seconds = 0.005;
/// Calls are timed in batches at least this long, which hides the clock's own cost.
constexpr double batch_seconds = 2e-4;
constexpr int min_batches = 2;
constexpr double hopeless_ratio = 2;

Arguments with_own_results(const Kernel& kernel, const Arguments& arguments) {
  const std::vector<std::string> outputs = kernel.outputs();
  Arguments own;
  for (const Parameter& parameter : kernel.parameters()) {
    const Tensor* given = find_tensor(arguments, parameter.name);
    if (parameter.is_read) {
      if (given != nullptr) own.push_back({parameter.name, parameter.is_written ? given->clone() : *given});
    } else if (std::ranges::count(outputs, parameter.name) > 0) {
      const bool is_stated = given != nullptr && !given->is_inferred();
      own.push_back({parameter.name, is_stated ? Tensor(given->shape(), given->format(), given->type()) : Tensor()});
    }
  }
  return own;
}

}  // namespace

const Tensor* find_tensor(const Arguments& arguments, const std::string& name) {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : &found->tensor;
}

Contestant::Contestant(const Kernel& kernel, const Arguments& arguments, const Context& context)
    : arguments_(with_own_results(kernel, arguments)), binding_(kernel.bind(arguments_, context)) {
  for (const Parameter& parameter : kernel.parameters()) {
    if (parameter.is_read && parameter.is_written) {
      overwritten_.push_back({parameter.name, *find_tensor(arguments, parameter.name)});
    }
  }
  seconds_ = time_calls(1);
}

/// Every batch starts from the given operands.
double Contestant::time_calls(int count) {
  for (const auto& [name, tensor] : overwritten_) result(name).replace(tensor.clone().storage());
  if (!overwritten_.empty()) binding_.rebind(arguments_);
  const Stopwatch watch;
  for (int call = 0; call < count; ++call) binding_();
  return watch.seconds() / count;
}

void Contestant::measure(double to_beat) {
  constexpr double shortest_call = 1e-8;
  const Stopwatch watch;
  const auto is_worth_more = [&] {
    return watch.seconds() < (seconds_ < hopeless_ratio * to_beat ? turn_seconds : waking_seconds);
  };
  for (int batch = 0; batch < min_batches || is_worth_more(); ++batch) {
    const int calls = overwritten_.empty() ? 1 + static_cast<int>(batch_seconds / (seconds_ + shortest_call)) : 1;
    seconds_ = std::min(seconds_, time_calls(calls));
  }
}

}  // namespace tulle::tuning
