#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string_view>

#include "runtime/support/fail.hpp"

namespace tulle {

/// A library of CUDA that is opened at run time, and then stays loaded.
class CudaLibrary {
 public:
  /// Converts to a pointer to any function.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  /// Takes the first of `files` that there is.
  CudaLibrary(std::string_view description, std::initializer_list<const char*> files) : description_(description) {
    for (const char* file : files) {
      handle_ = dlopen(file, RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    fail("the target cuda needs {}, which cannot be loaded: {}", description, dlerror());
  }

  Symbol operator[](const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) fail("{} is too old: it has no {}", description_, name);
    return {address};
  }

 private:
  std::string_view description_;
  void* handle_ = nullptr;
};

}  // namespace tulle
