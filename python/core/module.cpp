#include "python/core/module.hpp"

#include "python/core/arrays.hpp"

NB_MODULE(_core, module) {
  using namespace tulle::python;
  // The package's caches hold kernels until the interpreter ends.
  nb::set_leak_warnings(false);
  const nb::exception<tulle::Error> error(module, "Error");
  const nb::exception<tulle::InternalError> internal_error(module, "InternalError", error);
  const nb::exception<NeedsCopy> needs_copy(module, "NeedsCopy", error);
  module.attr("version") = TULLE_VERSION;
  define_tensors(module);
  define_kernels(module);
}
