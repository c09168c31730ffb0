#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tulle/executable.hpp>
#include <tulle/kernel.hpp>

namespace tulle {

/// The tensors of a call, numbered as in the program; null where there is none.
using Tensors = std::span<const Tensor* const>;

/// A program as its callers see it.
struct Interface {
  /// Throws on an unknown or repeated name.
  std::vector<const Tensor*> number(const Arguments& arguments) const;
  std::vector<std::int64_t> extents(Tensors tensors) const;
  /// Throws unless there is a tensor of this number.
  void require(Tensors tensors, int number) const;

  ShapeRules rules;
  NamedExtents stated_extents;
  std::vector<Parameter> parameters;
  std::vector<bool> is_read;
};

/// A result that the call does not pass is computed into a `Tensor()`, and dropped.
std::vector<Tensor> tensors_at(const std::vector<Executable::Port>& ports, Tensors tensors);

}  // namespace tulle
