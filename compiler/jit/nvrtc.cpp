#include "compiler/jit/nvrtc.hpp"

#include <array>
#include <vector>

#include "compiler/jit/headers.hpp"
#include "compiler/jit/jit.hpp"
#include "runtime/driver/cuda_library.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text_digest.hpp"

namespace tulle::jit {
namespace {

using Program = void*;
using Texts = const char* const*;

/// Loaded at run time, so that neither building nor the CPU needs the toolkit.
struct Nvrtc {
  CudaLibrary library{"NVRTC, the CUDA toolkit's compiler library",
                      {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}};
  int (*version)(int*, int*) = library["nvrtcVersion"];
  int (*create)(Program*, const char*, const char*, int, Texts, Texts) = library["nvrtcCreateProgram"];
  int (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  int (*compile)(Program, int, Texts) = library["nvrtcCompileProgram"];
  int (*image_size)(Program, std::size_t*) = library["nvrtcGetCUBINSize"];
  int (*image)(Program, char*) = library["nvrtcGetCUBIN"];
  int (*log_size)(Program, std::size_t*) = library["nvrtcGetProgramLogSize"];
  int (*log)(Program, char*) = library["nvrtcGetProgramLog"];
  const char* (*describe)(int) = library["nvrtcGetErrorString"];

  void check(int status, std::string_view details = {}) const {
    if (status != 0) fail("NVRTC failed: {}\n{}", describe(status), details);
  }

  std::string fetch(Program program, int (*size_of)(Program, std::size_t*), int (*get)(Program, char*)) const {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

constexpr std::array flags = {"--std=c++20", "--device-as-default-execution-space", "--disable-warnings",
                              "--ptxas-options=--verbose"};

std::string describe_toolchain() {
  int major = 0;
  int minor = 0;
  nvrtc().check(nvrtc().version(&major, &minor));
  std::string text = fmt::format("NVRTC {}.{}", major, minor);
  for (const char* flag : flags) text += flag;
  for (const Header& header : embedded_headers()) text.append("\n").append(header.path).append(header.text);
  return text;
}

}  // namespace

Cubin compile_cubin(const std::string& source, int architecture) {
  const Nvrtc& compiler = nvrtc();
  // These are string literals, and so end in a zero.
  std::vector<const char*> paths;
  std::vector<const char*> texts;
  for (const Header& header : embedded_headers()) {
    paths.push_back(header.path.data());
    texts.push_back(header.text.data());
  }
  Program program = nullptr;
  compiler.check(compiler.create(&program, source.c_str(), "kernel.cu", static_cast<int>(paths.size()), texts.data(),
                                 paths.data()));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, compiler.destroy);
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  std::vector<const char*> options(flags.begin(), flags.end());
  options.push_back(target.c_str());
  const int status = compiler.compile(program, static_cast<int>(options.size()), options.data());
  std::string log = compiler.fetch(program, compiler.log_size, compiler.log);
  compiler.check(status, log);
  return {compiler.fetch(program, compiler.image_size, compiler.image), std::move(log)};
}

Loaded load_on_device(const std::string& source, const std::shared_ptr<Device>& device, bool may_compile) {
  static const std::string digest = text_digest(describe_toolchain());
  const int architecture = device->architecture();
  return load_cached(source,
                     {.digest = fmt::format("{} sm_{}", digest, architecture),
                      .place = device.get(),
                      .compile = [&] { return compile_cubin(source, architecture).image; },
                      .link = [&](const std::string& image) { return device->load(image, source); }},
                     may_compile);
}

}  // namespace tulle::jit
