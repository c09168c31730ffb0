// What emitted sources call. Users call the kernels that those define.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tulle/tulle.h>
#include <tulle/executable.hpp>
#include <tulle/kernel.hpp>

namespace tulle::emitted {

/// A program that was compiled ahead of time.
struct Program {
  std::vector<Parameter> parameters;
  /// They differ in index widths and in the results that they keep. A call takes the first that suits it.
  std::vector<Executable> variants;
  /// Whether a call may pass any of the results, and not just those of the first variant.
  bool takes_any_results = false;
  std::string explanation;
};

/// A hash of the headers that emitted code is built from.
std::string_view runtime_fingerprint();

/// Throws unless the source was emitted for this runtime's fingerprint.
Kernel load(std::string_view fingerprint, Program (*describe)());

/// Lets `compile` find an extracted kernel. `request` is a hash of the arguments of that call.
void offer(const char* request, const Kernel& (*kernel)());

// The bodies of a kernel's two C functions.
tulle_status call_from_c(const Kernel& (*kernel)(), std::span<const tulle_argument> arguments,
                         const tulle_context* context) noexcept;
tulle_status hand_to_c(const Kernel& (*kernel)(), tulle_kernel** handle) noexcept;
/// Keeps the message of the exception that is being handled, for `tulle_last_error`.
tulle_status record_failure() noexcept;

}  // namespace tulle::emitted
