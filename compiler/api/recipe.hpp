#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

#include "compiler/lower/lower.hpp"
#include "compiler/notation/program.hpp"
#include "compiler/plan/profile.hpp"
#include "compiler/plan/schedule.hpp"
#include "runtime/kernel/interface.hpp"

namespace tulle::api {

/// All that decides which code serves a call.
struct CallKey {
  plan::Signature signature;
  plan::Profile profile;
  std::shared_ptr<Device> device;  ///< Where code for a GPU is loaded.
  bool operator==(const CallKey&) const = default;
};

/// What `compile` was given, checked.
struct Recipe : Interface {
  Recipe(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options);

  std::vector<bool> outputs(Tensors tensors) const;
  /// Throws unless the tensors are as declared. Those that are missing get typical sizes.
  CallKey key(Tensors tensors, std::span<const std::int64_t> extents) const;
  CallKey key(const Arguments& arguments) const;

  plan::Plan plan_for(const CallKey& key) const;
  lower::Lowered lower_for(const CallKey& key) const;

  notation::Program program;
  std::vector<bool> stated_outputs;  ///< Empty if none was stated.
  plan::Choices choices;
  Target target = Target::cpu;
  bool may_compile = true;

 private:
  void declare(const Declaration& declaration);
  void state_output(std::string_view name);
  plan::TensorSignature signature_of(int number, const Tensor* tensor, bool is_output) const;
};

}  // namespace tulle::api
