#include <tulle/emitted.hpp>

#include "runtime/c/boundary.hpp"
#include "runtime/c/handles.hpp"

using namespace tulle;
using namespace tulle::c;

namespace {

Arguments arguments_from(const tulle_argument* first, int count) {
  Arguments arguments;
  for (const tulle_argument& argument : required_array(first, count, "the array of arguments")) {
    const std::string_view name = required_text(argument.name, "an argument's name");
    arguments.push_back({std::string(name), required(argument.tensor, name).tensor});
  }
  return arguments;
}

const Kernel& kernel_in(const tulle_kernel* handle) { return required(handle, "the kernel").kernel; }

Binding& binding_in(tulle_binding* handle) { return required(handle, "the binding").binding; }

}  // namespace

tulle_status tulle_kernel_run(const tulle_kernel* kernel, int count, const tulle_argument* arguments,
                              const tulle_context* context) {
  return guarded([&] { kernel_in(kernel)(arguments_from(arguments, count), context_of(context)); });
}

tulle_status tulle_kernel_explain(const tulle_kernel* kernel, int count, const tulle_argument* arguments, char** text) {
  return hand_out_text(text, [&] { return kernel_in(kernel).explain(arguments_from(arguments, count)); });
}

void tulle_kernel_free(tulle_kernel* kernel) { delete kernel; }

tulle_status tulle_kernel_bind(const tulle_kernel* kernel, int count, const tulle_argument* arguments,
                               const tulle_context* context, tulle_binding** binding) {
  return hand_out(binding,
                  [&] { return kernel_in(kernel).bind(arguments_from(arguments, count), context_of(context)); });
}

tulle_status tulle_binding_run(tulle_binding* binding) {
  return guarded([&] { binding_in(binding)(); });
}

tulle_status tulle_binding_update_values(tulle_binding* binding) {
  return guarded([&] { binding_in(binding).update_values(); });
}

tulle_status tulle_binding_rebind(tulle_binding* binding, int count, const tulle_argument* arguments) {
  return guarded([&] { binding_in(binding).rebind(arguments_from(arguments, count)); });
}

void tulle_binding_free(tulle_binding* binding) { delete binding; }

tulle_status emitted::call_from_c(const Kernel& (*kernel)(), std::span<const tulle_argument> arguments,
                                  const tulle_context* context) noexcept {
  return guarded(
      [&] { kernel()(arguments_from(arguments.data(), static_cast<int>(arguments.size())), context_of(context)); });
}

tulle_status emitted::hand_to_c(const Kernel& (*kernel)(), tulle_kernel** handle) noexcept {
  return hand_out(handle, kernel);
}
