#include "python/core/gpu.hpp"

#include <utility>

#include <tulle/device.hpp>

namespace tulle::python {
namespace {

thread_local std::optional<int> entered_gpu;

}  // namespace

void GpuScope::enter() {
  context_.emplace(Context{.device = cuda_device(ordinal_)});
  outer_ = std::exchange(entered_gpu, ordinal_);
}

void GpuScope::exit() {
  entered_gpu = outer_;
  context_.reset();
}

std::optional<int> GpuScope::current() { return entered_gpu; }

}  // namespace tulle::python
