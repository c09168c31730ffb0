// Tensors in a GPU's memory, and the GPU as the executor sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <tulle/context.hpp>
#include <tulle/tensor.hpp>

namespace tulle {

// Each gives a copy with the same layout, once the context's stream has finished making it.
Tensor to_device(const Tensor& tensor, const Context& context = {});
Tensor to_host(const Tensor& tensor, const Context& context = {});

bool is_on_device(const Tensor& tensor);

/// Loaded machine code. It is unloaded with its last owner.
class Module {
 public:
  virtual ~Module() = default;
  /// The `extern "C"` function of the source with that name.
  virtual void* function(std::string_view name) const = 0;
};

/// A GPU. Every function throws `Error` if it fails. What takes a stream is only queued there, except that host memory
/// has been read or written when `copy` returns.
class Device {
 public:
  virtual ~Device() = default;

  /// Such as 80, for sm_80.
  virtual int architecture() const = 0;
  /// `image` is a cubin, which was compiled from `source`.
  virtual std::unique_ptr<Module> load(const std::string& image, const std::string& source) = 0;
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;

  enum class Direction : std::uint8_t { to_device, to_host, within };
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction, void* stream) = 0;
  virtual void clear(void* memory, std::size_t bytes, void* stream) = 0;
  /// The kernel has one parameter.
  virtual void launch(void* kernel, std::int64_t blocks, int threads, void* parameter, void* stream) = 0;
  virtual void synchronise(void* stream) = 0;
};

/// That of the current context. Throws if it has none and there is no driver or no GPU.
std::shared_ptr<Device> current_device();
/// The GPU that CUDA gives that number, in its primary context, which is the one that `cudaSetDevice` picks.
std::shared_ptr<Device> cuda_device(int ordinal);

}  // namespace tulle
