#include "tests/cuda/emulator/emulator.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <map>
#include <stdexcept>

#include <fmt/core.h>
#include <tulle/error.hpp>
#include <tulle/kernel/launch.hpp>

#include "compiler/jit/jit.hpp"
#include "compiler/jit/nvrtc.hpp"
#include "tests/cuda/emulator/block.hpp"
#include "tests/support/files.hpp"

namespace tulle::tests {
namespace {

/// Runs one thread, unless the machine is null, and gives the size of the parameter.
using Entry = std::size_t (*)(Machine*, void*);

std::string for_the_cpu(const std::string& source) {
  static const std::string prelude =
      contents_of(TULLE_EMULATOR "/machine.hpp") + contents_of(TULLE_EMULATOR "/prelude.txt");
  std::string text = prelude + source;
  for (std::size_t at = 0; (at = source.find("(const __grid_constant__", at + 1)) != std::string::npos;) {
    const std::size_t start = source.find_last_of(" \n", at) + 1;
    text += fmt::format(
        "extern \"C\" unsigned long enter_{0}(tulle::tests::Machine* given, void* parameter) {{\n"
        "  return enter(tulle::kernel::{0}, given, parameter);\n}}\n",
        source.substr(start, at - start));
  }
  return text;
}

class EmulatedModule final : public Module {
 public:
  explicit EmulatedModule(const std::string& source) : code_(jit::load(for_the_cpu(source)).module) {}
  void* function(std::string_view name) const override { return code_->function("enter_" + std::string(name)); }

 private:
  std::shared_ptr<const Module> code_;
};

class Emulator final : public Device, public std::enable_shared_from_this<Emulator> {
 public:
  explicit Emulator(Emulation options) : options_(options) {}

  int architecture() const override { return 80; }

  std::unique_ptr<Module> load(const std::string& /*image*/, const std::string& source) override {
    if (options_.compiles_twice) jit::compile_cubin(source, 90);
    return std::make_unique<EmulatedModule>(source);
  }

  /// Full of rubbish, and followed by more, which must still be there when it is freed.
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    auto* const memory = static_cast<char*>(std::malloc(bytes + fence.size()));
    if (memory == nullptr) throw Error("the emulated device is out of memory");
    std::memset(memory, fence[0], bytes + fence.size());
    blocks_[memory] = bytes;
    return {memory, [self = shared_from_this(), bytes](char* freed) {
              if (std::string_view(freed + bytes, fence.size()) != fence) std::abort();
              self->blocks_.erase(freed);
              std::free(freed);
            }};
  }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction, void* /*stream*/) override {
    expect(holds(to, bytes) == (direction != Direction::to_host) &&
               holds(from, bytes) == (direction != Direction::to_device),
           "a copy");
    std::memcpy(to, from, bytes);
  }

  void clear(void* memory, std::size_t bytes, void* /*stream*/) override {
    expect(holds(memory, bytes), "clearing");
    std::memset(memory, 0, bytes);
  }

  void launch(void* kernel, std::int64_t blocks, int threads, void* parameter, void* /*stream*/) override {
    const auto entry = reinterpret_cast<Entry>(kernel);
    if (options_.refuses_host_memory) check_pointers(parameter, entry(nullptr, nullptr));
    for (std::int64_t block = blocks; block-- > 0;) {
      run_block(block, blocks, threads, [&](Machine* machine) { entry(machine, parameter); });
    }
  }

  void synchronise(void* /*stream*/) override {}

 private:
  static constexpr std::string_view fence = "UUUUUUUUUUUUUUUUUUUUUUUUUUUUUUUU";

  static void expect(bool holds, const std::string& action) {
    if (!holds) throw std::logic_error(action + " has memory on the wrong side, or runs past its end");
  }

  bool holds(const void* address, std::size_t bytes) const {
    const auto* const first = static_cast<const char*>(address);
    auto block = blocks_.upper_bound(first);
    return block != blocks_.begin() && (--block, first + bytes <= block->first + block->second);
  }

  /// A word is taken for a pointer if this process has a page there, above those that a sanitizer maps.
  void check_pointers(const void* parameter, std::size_t bytes) const {
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const auto* const arguments = static_cast<const kernel::Argument*>(parameter);
    for (std::size_t number = sizeof(kernel::Launch) / sizeof *arguments; number < bytes / sizeof *arguments;
         ++number) {
      auto* const address = static_cast<char*>(arguments[number].buffer);
      void* const its_page = std::bit_cast<void*>(arguments[number].size / page * page);
      const bool is_pointer =
          bytes != sizeof(kernel::Chore) && arguments[number].size >> 45 > 0 && msync(its_page, 1, MS_ASYNC) == 0;
      expect(!is_pointer || holds(address, 0), "a launch");
    }
  }

  Emulation options_;
  std::map<const char*, std::size_t> blocks_;
};

}  // namespace

std::shared_ptr<Device> make_emulator(Emulation options) { return std::make_shared<Emulator>(options); }

}  // namespace tulle::tests
