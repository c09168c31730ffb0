#include "benchmarks/memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

double peak_resident_bytes() {
  constexpr std::string_view key = "VmHWM:";
  constexpr double kibibyte = 1024;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) * kibibyte;
  }
  fail("/proc/self/status does not give the peak memory");
}

/// Gives freed pages back, so that using them again counts, and lowers the peak to what is left.
void reset_peak() {
  malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) fail("cannot write /proc/self/clear_refs");
}

}  // namespace

std::vector<Buffer> buffers_of(const std::vector<Tensor>& tensors) {
  std::vector<Buffer> buffers;
  const auto add = [&](const Buffer& buffer) {
    if (buffer.size() > 0 && std::ranges::count(buffers, buffer.data(), &Buffer::data) == 0) buffers.push_back(buffer);
  };
  for (const Tensor& tensor : tensors) {
    for (const auto& [positions, coordinates] : tensor.storage().levels) {
      add(positions);
      add(coordinates);
    }
    add(tensor.values());
  }
  return buffers;
}

double bytes_of(const std::vector<Buffer>& buffers) {
  double bytes = 0;
  for (const Buffer& buffer : buffers) bytes += static_cast<double>(buffer.size() * size_of(buffer.type()));
  return bytes;
}

Memory measure_memory(const std::vector<Tensor>& operands, const std::function<Tensor()>& call) {
  call();  // Compiling is not the call's memory.
  reset_peak();
  const double before = peak_resident_bytes();
  std::vector<Tensor> tensors = operands;
  tensors.push_back(call());
  return {bytes_of(buffers_of(tensors)), bytes_of(buffers_of(operands)) + peak_resident_bytes() - before};
}

}  // namespace tulle::benchmarks
