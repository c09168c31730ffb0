#include <algorithm>
#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <tulle/files.hpp>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/summary.hpp"
#include "runtime/files/output_files.hpp"

namespace tulle::cli {
namespace {

const Tensor& tensor_named(const Arguments& arguments, const std::string& name) {
  return std::ranges::find(arguments, name, &Argument::name)->tensor;
}

/// Copies of the operands that the program overwrites.
Arguments save_overwritten(const Kernel& kernel, const Arguments& arguments) {
  Arguments saved;
  for (const Parameter& parameter : kernel.parameters()) {
    if (parameter.is_read && parameter.is_written) {
      saved.push_back({parameter.name, tensor_named(arguments, parameter.name).clone()});
    }
  }
  return saved;
}

/// Every run starts from the same operands, so the results are those of one.
double median_microseconds(Binding& binding, const Arguments& arguments, const Arguments& saved, int repeat) {
  std::vector<double> times;
  for (int run = 0; run < repeat; ++run) {
    if (run > 0 && !saved.empty()) {
      for (const auto& [name, tensor] : saved) tensor_named(arguments, name).replace(tensor.clone().storage());
      binding.rebind(arguments);
    }
    const auto start = std::chrono::steady_clock::now();
    binding();
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return (times[(repeat - 1) / 2] + times[repeat / 2]) / 2;
}

}  // namespace

void run(const Request& request, const RunOptions& options) {
  const ContextScope scope({.threads = options.threads});
  const Kernel kernel = compile_request(request);
  require_every_operand(request, kernel);
  for (const auto& [name, path] : request.outputs) keeps_layout(path);  // Refuses an unknown extension before the work.
  Arguments arguments = load_operands(request, kernel);
  const std::vector<std::string> results = kernel.outputs();
  for (const std::string& name : results) {
    if (std::ranges::count(arguments, name, &Argument::name) == 0) arguments.push_back({name, Tensor()});
  }
  const Arguments saved = options.repeat > 1 ? save_overwritten(kernel, arguments) : Arguments();

  Binding binding = kernel.bind(arguments);
  nlohmann::ordered_json report = {{"cache", to_string(binding.cache_outcome())},
                                   {"compile_ms", binding.compile_milliseconds()}};
  report["run_us"] = median_microseconds(binding, arguments, saved, options.repeat);

  OutputFiles files;
  for (const auto& [name, path] : request.outputs) files.add(path, tensor_named(arguments, name));
  if (!options.report.empty()) files.add(options.report, report.dump(2) + "\n");
  files.commit();
  if (!request.outputs.empty()) return;
  for (const std::string& name : results) fmt::print("{}", summary(name, tensor_named(arguments, name)));
  if (options.repeat > 1) fmt::print("median of {} runs: {:.1f} us\n", options.repeat, report["run_us"].get<double>());
}

}  // namespace tulle::cli
