// A GPU through CUDA's driver API, which is loaded at run time.
#include <tulle/device.hpp>

#include <map>
#include <mutex>

#include "runtime/driver/cuda_library.hpp"

namespace tulle {
namespace {

using Handle = void*;
using Address = unsigned long long;

// The values of CUdevice_attribute.
constexpr int major_version = 75;
constexpr int minor_version = 76;

struct Driver {
  CudaLibrary library{"NVIDIA's driver", {"libcuda.so.1"}};
  int (*describe)(int, const char**) = library["cuGetErrorString"];
  int (*initialise)(unsigned) = library["cuInit"];
  int (*get_device)(int*, int) = library["cuDeviceGet"];
  int (*get_attribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  int (*retain_primary_context)(Handle*, int) = library["cuDevicePrimaryCtxRetain"];
  int (*get_context)(Handle*) = library["cuCtxGetCurrent"];
  int (*get_context_device)(int*) = library["cuCtxGetDevice"];
  int (*push_context)(Handle) = library["cuCtxPushCurrent_v2"];
  int (*pop_context)(Handle*) = library["cuCtxPopCurrent_v2"];
  int (*load_module)(Handle*, const void*) = library["cuModuleLoadData"];
  int (*unload_module)(Handle) = library["cuModuleUnload"];
  int (*get_function)(Handle*, Handle, const char*) = library["cuModuleGetFunction"];
  int (*allocate)(Address*, std::size_t) = library["cuMemAlloc_v2"];
  int (*free)(Address) = library["cuMemFree_v2"];
  int (*copy)(Address, Address, std::size_t, Handle) = library["cuMemcpyAsync"];
  int (*fill)(Address, unsigned char, std::size_t, Handle) = library["cuMemsetD8Async"];
  int (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                void**) = library["cuLaunchKernel"];
  int (*synchronise)(Handle) = library["cuStreamSynchronize"];

  Driver() { check(initialise(0), "find a GPU"); }

  void check(int status, std::string_view action) const {
    if (status == 0) return;
    const char* reason = nullptr;
    fail("CUDA cannot {}: {} (error {})", action, describe(status, &reason) == 0 ? reason : "unknown", status);
  }
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

Address address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// Makes one call in a context, and leaves the thread's own as it was.
template <class Function, class... Arguments>
int call_in(Handle context, Function* function, Arguments... arguments) {
  if (const int status = driver().push_context(context); status != 0) return status;
  const int status = function(arguments...);
  const int popped = driver().pop_context(&context);
  return status != 0 ? status : popped;
}

class CudaModule final : public Module {
 public:
  CudaModule(Handle context, const std::string& image) : context_(context) {
    driver().check(call_in(context, driver().load_module, &module_, image.data()), "load a kernel");
  }
  CudaModule(const CudaModule&) = delete;
  // It fails only where the context is gone already, as at exit.
  ~CudaModule() override { call_in(context_, driver().unload_module, module_); }

  void* function(std::string_view name) const override {
    Handle found = nullptr;
    driver().check(call_in(context_, driver().get_function, &found, module_, std::string(name).c_str()),
                   "find a kernel");
    return found;
  }

 private:
  Handle context_;
  Handle module_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(Handle context) : context_(context) {
    int device = 0;
    int major = 0;
    int minor = 0;
    call("describe the GPU", driver().get_context_device, &device);
    call("describe the GPU", driver().get_attribute, &major, major_version, device);
    call("describe the GPU", driver().get_attribute, &minor, minor_version, device);
    architecture_ = (10 * major) + minor;
  }

  int architecture() const override { return architecture_; }

  std::unique_ptr<Module> load(const std::string& image, const std::string& /*source*/) override {
    return std::make_unique<CudaModule>(context_, image);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    Address memory = 0;
    call(fmt::format("allocate {} bytes", bytes), driver().allocate, &memory, bytes);
    return {reinterpret_cast<void*>(memory),
            [context = context_](void* data) { call_in(context, driver().free, address(data)); }};
  }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction, void* stream) override {
    call("copy", driver().copy, address(to), address(from), bytes, stream);
    if (direction != Direction::within) synchronise(stream);
  }

  void clear(void* memory, std::size_t bytes, void* stream) override {
    call("clear memory", driver().fill, address(memory), static_cast<unsigned char>(0), bytes, stream);
  }

  void launch(void* kernel, std::int64_t blocks, int threads, void* parameter, void* stream) override {
    call("launch a kernel", driver().launch, kernel, static_cast<unsigned>(blocks), 1U, 1U,
         static_cast<unsigned>(threads), 1U, 1U, 0U, stream, &parameter, nullptr);
  }

  void synchronise(void* stream) override { call("finish its work", driver().synchronise, stream); }

 private:
  template <class Function, class... Arguments>
  void call(std::string_view action, Function* function, Arguments... arguments) const {
    driver().check(call_in(context_, function, arguments...), action);
  }

  Handle context_;
  int architecture_ = 0;
};

std::shared_ptr<Device> device_in(Handle context) {
  static std::mutex mutex;
  static std::map<Handle, std::shared_ptr<Device>> devices;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Device>& device = devices[context];
  if (!device) device = std::make_shared<CudaDevice>(context);
  return device;
}

}  // namespace

std::shared_ptr<Device> cuda_device(int ordinal) {
  static std::mutex mutex;
  static std::map<int, Handle> primary_contexts;
  const std::scoped_lock lock(mutex);
  Handle& context = primary_contexts[ordinal];
  if (context == nullptr) {
    int device = 0;
    driver().check(driver().get_device(&device, ordinal), "find a GPU");
    driver().check(driver().retain_primary_context(&context, device), "use the GPU");
  }
  return device_in(context);
}

std::shared_ptr<Device> current_device() {
  if (const std::shared_ptr<Device>& chosen = current_context().device) return chosen;
  Handle context = nullptr;
  driver().check(driver().get_context(&context), "find a GPU");
  // As in CUDA's runtime.
  return context != nullptr ? device_in(context) : cuda_device(0);
}

}  // namespace tulle
