// What the C API's handles hold.
#pragma once

#include <vector>

#include <tulle/tulle.h>
#include <tulle/runtime.hpp>

struct tulle_context {
  tulle::Context context;
};

struct tulle_format {
  explicit tulle_format(tulle::Format format);

  tulle::Format format;
  std::vector<tulle_level> levels;
};

struct tulle_tensor {
  tulle::Tensor tensor;
  tulle::BatchedBuffers batched = {};  ///< The last that were given out.
};

struct tulle_kernel {
  tulle::Kernel kernel;
};

struct tulle_binding {
  tulle::Binding binding;
};

namespace tulle::c {

inline const Context& context_of(const tulle_context* handle) {
  return handle != nullptr ? handle->context : current_context();
}

inline std::optional<Format> format_of(const tulle_format* handle) {
  return handle != nullptr ? std::optional(handle->format) : std::nullopt;
}

}  // namespace tulle::c
