#pragma once

#include <memory>

#include "runtime/kernel/interface.hpp"

namespace tulle {

/// What serves one call.
struct Code {
  std::shared_ptr<const Executable> executable;
  CacheOutcome outcome = CacheOutcome::memory;
  std::vector<Tensor> operands;      ///< For its inputs, in their layouts.
  bool has_copied_operands = false;  ///< If so, they do not follow later changes to the caller's.
};

/// Where a kernel's code comes from: the JIT, or an emitted source.
struct Kernel::State {
  virtual ~State() = default;

  virtual const Interface& interface() const = 0;
  /// By number, the results that a call must pass.
  virtual std::vector<bool> outputs() const = 0;
  /// Throws unless the tensors are complete and as declared. Safe from many threads.
  virtual Code find(Tensors tensors, std::span<const std::int64_t> extents) = 0;

  virtual std::string explain(const Arguments& arguments) const = 0;
  virtual std::string plan(const Arguments& arguments) const = 0;
  virtual std::string source(const Arguments& arguments) const = 0;
  virtual std::vector<SourceFile> emit(std::string_view name, const Arguments& arguments) const = 0;
};

}  // namespace tulle
