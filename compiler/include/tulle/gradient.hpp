#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

namespace tulle {

/// A program that reads another's operands and `d_y` for each of its outputs `y`, and writes `d_A` for each chosen
/// operand `A`. That has the format and type of `A`, and exactly its entries.
struct Gradient {
  std::string notation;
  Kernel kernel;
};

/// Differentiates a program in reverse mode. An operand, or an output's gradient, is dense `f64` unless it is declared.
/// `options.outputs` are the results that the loss depends on, by default the last. `prefix` replaces the `d_`.
Gradient differentiate(std::string_view notation, const std::vector<std::string>& operands,
                       const std::vector<Declaration>& declarations = {}, const Options& options = {},
                       std::string_view prefix = "d_");

/// The formats and types of tensors that have storage.
std::vector<Declaration> declarations_of(const Arguments& arguments);

}  // namespace tulle
