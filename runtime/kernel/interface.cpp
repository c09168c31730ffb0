#include "runtime/kernel/interface.hpp"

#include <utility>

#include "runtime/execute/execution.hpp"
#include "runtime/support/caret.hpp"

namespace tulle {

std::vector<const Tensor*> Interface::number(const Arguments& arguments) const {
  std::vector<const Tensor*> tensors(parameters.size());
  for (const auto& [name, tensor] : arguments) {
    if (std::exchange(tensors[rules.tensor_number(name)], &tensor) != nullptr) fail("{} is passed twice", name);
  }
  return tensors;
}

std::vector<std::int64_t> Interface::extents(Tensors tensors) const {
  return infer_extents(rules, fixed_shapes(tensors, is_read), stated_extents);
}

void Interface::require(Tensors tensors, int number) const {
  if (tensors[number] != nullptr) return;
  fail_at(rules.notation, rules.tensors[number].offset, "no tensor is given for the {} {}",
          is_read[number] ? "operand" : "result", rules.tensors[number].name);
}

std::vector<Tensor> tensors_at(const std::vector<Executable::Port>& ports, Tensors tensors) {
  std::vector<Tensor> chosen;
  chosen.reserve(ports.size());
  for (const Executable::Port& port : ports) {
    chosen.push_back(tensors[port.tensor] != nullptr ? *tensors[port.tensor] : Tensor());
  }
  return chosen;
}

}  // namespace tulle
