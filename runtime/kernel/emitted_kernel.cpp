#include <algorithm>

#include <tulle/device.hpp>
#include <tulle/emitted.hpp>

#include "runtime/kernel/state.hpp"
#include "runtime/support/caret.hpp"

namespace tulle::emitted {
namespace {

using Port = Executable::Port;

/// Beyond this, only the wide variant has coordinates that reach.
constexpr std::int64_t most_narrow_extent = std::int64_t{1} << 31;

bool has_port(const std::vector<Port>& ports, int tensor) {
  return std::ranges::count(ports, tensor, &Port::tensor) > 0;
}

bool is_wider(const Storage& storage, const Format& format) {
  const Format used = layout_of(storage).format;
  return used.position_width() > format.position_width() || used.coordinate_width() > format.coordinate_width();
}

/// Emitted code has one layout for each operand. Other widths cost a copy of the indices, and other strides of all.
Tensor in_layout(const Tensor& tensor, const Layout& layout) {
  if (layout_of(tensor.storage()) == layout) return tensor;
  if (is_on_device(tensor)) return to_device(in_layout(to_host(tensor), layout));
  const Tensor resized(with_index_widths(tensor.storage(), layout.format));
  return layout_of(resized.storage()) == layout ? resized : resized.clone();
}

class EmittedKernel final : public Kernel::State {
 public:
  explicit EmittedKernel(Program program)
      : takes_any_results_(program.takes_any_results), explanation_(std::move(program.explanation)) {
    for (Executable& variant : program.variants) variants_.push_back(std::make_shared<Executable>(std::move(variant)));
    const Executable& first = *variants_.front();
    interface_ = {first.rules, first.stated_extents, std::move(program.parameters), {}};
    for (const Parameter& parameter : interface_.parameters) interface_.is_read.push_back(parameter.is_read);
    for (const std::vector<Port>* ports : {&first.outputs, &first.inputs}) {
      for (const Port& port : *ports) {
        interface_.parameters[port.tensor].format = port.format;
        interface_.parameters[port.tensor].type = first.slots[port.slot].layout.type;
      }
    }
  }

  const Interface& interface() const override { return interface_; }

  std::vector<bool> outputs() const override {
    std::vector<bool> is_output(interface_.parameters.size());
    for (const Port& port : variants_.front()->outputs) is_output[port.tensor] = true;
    return is_output;
  }

  Code find(Tensors tensors, std::span<const std::int64_t> extents) override {
    const auto is_passed = [&](const Port& port) { return tensors[port.tensor] != nullptr; };
    if (!takes_any_results_ || std::ranges::none_of(variants_.back()->outputs, is_passed)) {
      for (const Port& port : variants_.front()->outputs) interface_.require(tensors, port.tensor);
    }
    for (const Port& port : variants_.front()->inputs) {
      interface_.require(tensors, port.tensor);
      check(*tensors[port.tensor], *variants_.front(), port);
    }
    Code code{.executable = with_results_formats(choose_variant(tensors, extents), tensors)};
    code.operands.reserve(code.executable->inputs.size());
    for (const Port& port : code.executable->inputs) {
      const Tensor& given = *tensors[port.tensor];
      try {
        code.operands.push_back(in_layout(given, code.executable->slots[port.slot].layout));
      } catch (const Error& error) {
        refuse(port.tensor, fmt::format("does not suit the kernel: {}", error.what()));
      }
      code.has_copied_operands |= !code.operands.back().same_handle(given);
    }
    return code;
  }

  std::string explain(const Arguments& /*arguments*/) const override { return explanation_; }
  std::string plan(const Arguments& /*arguments*/) const override { needs_compiler("plan"); }
  std::string source(const Arguments& /*arguments*/) const override { needs_compiler("source"); }
  std::vector<SourceFile> emit(std::string_view /*name*/, const Arguments& /*arguments*/) const override {
    needs_compiler("emit");
  }

 private:
  [[noreturn]] static void needs_compiler(std::string_view function) {
    fail("an emitted kernel has no {}(): that takes a kernel from tulle::compiler", function);
  }

  [[noreturn]] void refuse(int tensor, std::string_view reason) const {
    const ShapeRules::Named& named = interface_.rules.tensors[tensor];
    fail_at(interface_.rules.notation, named.offset, "{} {}", named.name, reason);
  }

  void check(const Tensor& tensor, const Executable& variant, const Port& port) const {
    if (!tensor.has_storage()) refuse(port.tensor, "is an operand, but is an empty Tensor()");
    const Type type = variant.slots[port.slot].layout.type;
    if (tensor.type() != type) {
      refuse(port.tensor, fmt::format("has the type {}, but the kernel was emitted for {}", to_string(tensor.type()),
                                      to_string(type)));
    }
    if (tensor.format() != port.format && tensor.format().with_widths(0, 0) != port.format.with_widths(0, 0)) {
      refuse(port.tensor, fmt::format("has the format '{}', but the kernel was emitted for '{}'",
                                      to_string(tensor.format()), to_string(port.format)));
    }
  }

  /// The number of a tensor that is passed to be written, and that the variant does not keep.
  std::optional<int> dropped_result(const Executable& variant, Tensors tensors) const {
    for (int number = 0; number < std::ssize(tensors); ++number) {
      if (tensors[number] != nullptr && !interface_.is_read[number] && !has_port(variant.outputs, number))
        return number;
    }
    return std::nullopt;
  }

  /// Of those with the fewest results that serve the call, the first that is wide enough, or else the last.
  std::shared_ptr<const Executable> choose_variant(Tensors tensors, std::span<const std::int64_t> extents) const {
    const bool is_narrow = std::ranges::all_of(extents, [](auto extent) { return extent <= most_narrow_extent; });
    std::shared_ptr<const Executable> chosen;
    for (const std::shared_ptr<const Executable>& variant : variants_) {
      if (dropped_result(*variant, tensors)) continue;
      if (chosen && variant->outputs.size() > chosen->outputs.size()) break;
      chosen = variant;
      const auto is_too_wide = [&](const Port& port) {
        return is_wider(tensors[port.tensor]->storage(), variant->slots[port.slot].layout.format);
      };
      if (is_narrow && std::ranges::none_of(variant->inputs, is_too_wide)) break;
    }
    if (!chosen) refuse(*dropped_result(*variants_.back(), tensors), "is not among the outputs that were emitted");
    return chosen;
  }

  /// A result keeps the widths that its own format states.
  std::shared_ptr<const Executable> with_results_formats(std::shared_ptr<const Executable> variant,
                                                         Tensors tensors) const {
    for (std::size_t number = 0; number < variant->outputs.size(); ++number) {
      const Tensor* const result = tensors[variant->outputs[number].tensor];
      if (result == nullptr || result->is_inferred()) continue;
      check(*result, *variant, variant->outputs[number]);
      if (result->format() == variant->outputs[number].format) continue;
      const auto changed = std::make_shared<Executable>(*variant);
      changed->outputs[number].format = result->format();
      variant = changed;
    }
    return variant;
  }

  Interface interface_;
  std::vector<std::shared_ptr<const Executable>> variants_;
  bool takes_any_results_;
  std::string explanation_;
};

}  // namespace

Kernel load(std::string_view fingerprint, Program (*describe)()) {
  if (fingerprint != runtime_fingerprint()) {
    fail("this kernel was emitted for the runtime {}, but is linked to {}: emit it again with the runtime's own tulle",
         fingerprint, runtime_fingerprint());
  }
  return Kernel(std::make_shared<EmittedKernel>(describe()));
}

}  // namespace tulle::emitted
