// Stands in for NVIDIA's driver and NVRTC, so that a whole process can use the emulator. It has two GPUs, which can
// address all memory. A "cubin" is the source itself.
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "tests/cuda/emulator/emulator.hpp"

namespace {

using Address = unsigned long long;
using tulle::Module;

constexpr int gpu_count = 2;
constexpr int invalid_device = 101;
constexpr int invalid_context = 201;

tulle::Device& emulator() {
  static const auto device = tulle::tests::make_emulator({.refuses_host_memory = false});
  return *device;
}

/// A context is the address of its GPU's count of launches.
int launches[gpu_count];
thread_local std::vector<int*> contexts;
std::mutex mutex;

void* pointer(Address address) { return reinterpret_cast<void*>(address); }

int in_context(const auto& action) {
  if (contexts.empty()) return invalid_context;
  const std::scoped_lock lock(mutex);
  action();
  return 0;
}

int succeed(const auto&... /*done*/) { return 0; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int tulle_launches_on(int gpu) { return launches[gpu]; }

int cuInit(unsigned /*flags*/) { return 0; }
int cuGetErrorString(int status, const char** text) {
  return succeed(*text = status == invalid_device ? "invalid device ordinal" : "invalid device context");
}
int cuDeviceGet(int* device, int ordinal) { return ordinal < gpu_count ? succeed(*device = ordinal) : invalid_device; }
int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*device*/) { return succeed(*value = 8); }
int cuDevicePrimaryCtxRetain(int** context, int device) { return succeed(*context = &launches[device]); }
int cuCtxGetCurrent(int** context) { return succeed(*context = contexts.empty() ? nullptr : contexts.back()); }
int cuCtxGetDevice(int* device) {
  return in_context([&] { *device = static_cast<int>(contexts.back() - launches); });
}
int cuCtxPushCurrent_v2(int* context) { return succeed(contexts.emplace_back(context)); }
int cuCtxPopCurrent_v2(int** /*context*/) {
  return in_context([] { contexts.pop_back(); });
}

int cuModuleLoadData(Module** module, const char* source) {
  return in_context([&] { *module = emulator().load({}, source).release(); });
}
int cuModuleUnload(Module* module) {
  return in_context([&] { delete module; });
}
int cuModuleGetFunction(void** function, Module* module, const char* name) {
  return in_context([&] { *function = module->function(name); });
}
int cuLaunchKernel(void* kernel, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads, unsigned /*y*/,
                   unsigned /*z*/, unsigned /*shared*/, void* stream, void** parameters, void** /*extra*/) {
  return in_context([&] {
    ++*contexts.back();
    emulator().launch(kernel, blocks, static_cast<int>(threads), parameters[0], stream);
  });
}
int cuStreamSynchronize(void* /*stream*/) {
  return in_context([] {});
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  return in_context([&] { *memory = std::memset(new char[bytes], 'U', bytes); });
}
int cuMemFree_v2(Address memory) {
  return in_context([&] { delete[] static_cast<char*>(pointer(memory)); });
}
int cuMemcpyAsync(Address to, Address from, std::size_t bytes, void* /*stream*/) {
  return in_context([&] { std::memcpy(pointer(to), pointer(from), bytes); });
}
int cuMemsetD8Async(Address memory, unsigned char byte, std::size_t bytes, void* /*stream*/) {
  return in_context([&] { std::memset(pointer(memory), byte, bytes); });
}

int nvrtcVersion(int* major, int* minor) { return succeed(*major = *minor = 0); }
const char* nvrtcGetErrorString(int /*status*/) { return ""; }
int nvrtcCreateProgram(std::string** program, const char* source, ...) {
  return succeed(*program = new std::string(source));
}
int nvrtcDestroyProgram(std::string** program) {
  delete *program;
  return 0;
}
int nvrtcCompileProgram(std::string* /*program*/, ...) { return 0; }
int nvrtcGetCUBINSize(std::string* program, std::size_t* size) { return succeed(*size = program->size()); }
int nvrtcGetCUBIN(std::string* program, char* image) { return succeed(program->copy(image, program->size())); }
int nvrtcGetProgramLogSize(std::string* /*program*/, std::size_t* size) { return succeed(*size = 0); }
int nvrtcGetProgramLog(std::string* /*program*/, char* /*log*/) { return 0; }
}
// NOLINTEND(readability-identifier-naming)
