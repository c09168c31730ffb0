#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

#include "compiler/notation/program.hpp"
#include "compiler/plan/profile.hpp"
#include "compiler/plan/schedule.hpp"

namespace tulle::api {

/// The tensors of a call, numbered as in the program; null where there is none.
using Tensors = std::span<const Tensor* const>;

/// All that decides which code serves a call.
struct CallKey {
  plan::Signature signature;
  plan::Profile profile;
  bool operator==(const CallKey&) const = default;
};

/// What `compile` was given, checked.
struct Recipe {
  Recipe(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options);

  /// Throws on an unknown or repeated name.
  std::vector<const Tensor*> number(const Arguments& arguments) const;
  std::vector<std::int64_t> extents(Tensors tensors) const;
  std::vector<bool> outputs(Tensors tensors) const;
  /// Throws unless the tensors are as declared. Those that are missing get typical sizes.
  CallKey key(Tensors tensors, std::span<const std::int64_t> extents) const;

  notation::Program program;
  std::vector<Parameter> parameters;
  std::vector<bool> is_read;
  std::vector<bool> stated_outputs;  ///< Empty if none was stated.
  NamedExtents stated_extents;
  plan::Choices choices;
  bool may_compile = true;

 private:
  void declare(const Declaration& declaration);
  void state_output(std::string_view name);
  plan::TensorSignature signature_of(int number, const Tensor* tensor, bool is_output) const;
};

}  // namespace tulle::api
