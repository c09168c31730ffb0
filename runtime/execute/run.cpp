#include <tulle/executable.hpp>

#include "runtime/execute/execution.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

void check(const Tensor& tensor, const Executable& executable, const Executable::Port& port) {
  const std::string& name = executable.rules.tensors[port.tensor].name;
  if (!tensor.has_storage()) fail("the operand {} is an empty Tensor()", name);
  const Type type = executable.slots[port.slot].layout.type;
  if (tensor.type() != type) fail("{} is {}, but the kernel takes {}", name, to_string(tensor.type()), to_string(type));
  if (tensor.format().with_widths(0, 0) != port.format.with_widths(0, 0)) {
    fail("{} has the format {}, but the kernel takes {}", name, to_string(tensor.format()), to_string(port.format));
  }
}

/// Code that is compiled ahead of time has one layout for each operand; other widths and strides cost a copy.
Tensor in_layout(const Tensor& tensor, const Layout& layout) {
  if (layout_of(tensor.storage()) == layout) return tensor;
  return Tensor(with_index_widths(tensor.clone().storage(), layout.format));
}

}  // namespace

void run(const Executable& executable, const std::vector<Tensor>& tensors, const Context& context) {
  std::vector<const Tensor*> given(tensors.size());
  std::vector<bool> is_read(tensors.size());
  for (const Executable::Port& port : executable.outputs) {
    given[port.tensor] = &tensors[port.tensor];
    if (!given[port.tensor]->is_inferred()) check(tensors[port.tensor], executable, port);
  }
  std::vector<Tensor> operands;
  for (const Executable::Port& port : executable.inputs) {
    check(tensors[port.tensor], executable, port);
    given[port.tensor] = &tensors[port.tensor];
    is_read[port.tensor] = true;
    operands.push_back(in_layout(tensors[port.tensor], executable.slots[port.slot].layout));
  }
  std::vector<Tensor> results;
  for (const Executable::Port& port : executable.outputs) results.push_back(tensors[port.tensor]);
  auto extents = infer_extents(executable.rules, fixed_shapes(given, is_read), executable.stated_extents);
  Execution(executable, operands, results, std::move(extents), context).run();
}

}  // namespace tulle
