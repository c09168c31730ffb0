#include "python/core/calls.hpp"

#include <algorithm>
#include <memory>

#include <tulle/adapters.hpp>
#include <tulle/device.hpp>

#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/tensor/validate.hpp"

namespace tulle::python {
namespace {

bool borrows_a_pattern(const Tensor& tensor) {
  return tensor.has_storage() && tensor.storage().borrowed && !tensor.format().is_dense();
}

bool differ_only_in_order(const Format& a, const Format& b) {
  return !std::ranges::equal(a.levels(), b.levels()) &&
         in_any_order(a).with_widths(0, 0) == in_any_order(b).with_widths(0, 0);
}

}  // namespace

Tensor on_host(const Tensor& tensor) { return is_on_device(tensor) ? to_host(tensor) : tensor; }

Tensor checked(const Tensor& tensor) {
  return borrows_a_pattern(tensor) && !is_on_device(tensor) ? validate_in_any_order(tensor) : tensor;
}

Arguments checked(const Kernel& kernel, Arguments arguments) {
  for (auto& [name, tensor] : arguments) {
    if (!borrows_a_pattern(tensor)) continue;
    try {
      tensor = checked(tensor);
    } catch (const Error& error) {
      fail("tensor {}: {}", name, error.what());
    }
    const auto declared = std::ranges::find(kernel.parameters(), name, &Parameter::name);
    if (declared == kernel.parameters().end() || declared->is_written || !declared->format) continue;
    if (differ_only_in_order(*declared->format, tensor.format())) tensor = convert(on_host(tensor), *declared->format);
  }
  return arguments;
}

WatchedBinding::WatchedBinding(const Kernel& kernel, const Arguments& arguments, const Context& context)
    : context_(context) {
  const ContextScope scope(context);
  const Arguments admitted = checked(kernel, arguments);
  for (std::size_t number = 0; number < arguments.size(); ++number) {
    const Tensor& given = arguments[number].tensor;
    const Tensor& used = admitted[number].tensor;
    if (!borrows_a_pattern(given)) continue;
    has_copies_ |= !used.storage().borrowed;
    watched_.push_back({given, value_count(given.storage()), !used.same_handle(given)});
  }
  binding_ = kernel.bind(admitted, context);
}

bool WatchedBinding::still_fits() const try {
  const ContextScope scope(context_);
  return !has_copies_ && std::ranges::all_of(watched_, [](const Watched& each) {
    const bool is_in_order = checked(each.tensor).same_handle(each.tensor);
    return (is_in_order || each.admits_any_order) && value_count(each.tensor.storage()) == each.values;
  });
} catch (const Error&) {
  return false;  // The view was cut to the old entries. A new one tells a fault from growth.
}

bool WatchedBinding::run(bool is_fresh) {
  if (is_running_.test_and_set()) fail("a binding serves one thread at a time");
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> release(
      &is_running_, [](std::atomic_flag* flag) { flag->clear(); });
  if (!is_fresh && !still_fits()) return false;
  (*binding_)();
  return true;
}

}  // namespace tulle::python
