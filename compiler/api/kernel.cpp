#include <algorithm>
#include <list>
#include <mutex>

#include <tulle/device.hpp>
#include <tulle/kernel.hpp>

#include "compiler/api/build.hpp"
#include "compiler/api/offline.hpp"
#include "compiler/api/recipe.hpp"
#include "compiler/emit/sources.hpp"
#include "compiler/plan/explain.hpp"
#include "compiler/plan/saved_plan.hpp"
#include "runtime/kernel/state.hpp"
#include "runtime/support/fork_barrier.hpp"

namespace tulle {
namespace {

using api::CallKey;
using api::Recipe;

/// Each holds machine code, so a kernel that meets ever new sizes forgets the oldest.
constexpr std::size_t max_remembered_calls = 64;

class JitKernel final : public Kernel::State {
 public:
  explicit JitKernel(Recipe recipe) : recipe_(std::move(recipe)) {}

  const Interface& interface() const override { return recipe_; }
  std::vector<bool> outputs() const override { return recipe_.outputs(recipe_.number({})); }

  Code find(Tensors tensors, std::span<const std::int64_t> extents) override {
    const ForkBarrier barrier;
    CallKey key = recipe_.key(tensors, extents);
    for (int number = 0; number < std::ssize(tensors); ++number) {
      if (recipe_.is_read[number] || key.signature[number].is_output) recipe_.require(tensors, number);
    }
    for (int index = 0; index < std::ssize(extents); ++index) known_extent(recipe_.rules, extents, index);
    if (recipe_.target == Target::cuda) key.device = current_device();
    Code code = recall_or_build(key);
    code.operands = tensors_at(code.executable->inputs, tensors);
    return code;
  }

  std::string explain(const Arguments& arguments) const override {
    return plan::explain(recipe_.program, recipe_.plan_for(recipe_.key(arguments)));
  }

  std::string plan(const Arguments& arguments) const override {
    return plan::save_plan(recipe_.program, recipe_.plan_for(recipe_.key(arguments)));
  }

  std::string source(const Arguments& arguments) const override {
    return emit::jit_source(recipe_.lower_for(recipe_.key(arguments)));
  }

  std::vector<SourceFile> emit(std::string_view name, const Arguments& arguments) const override {
    return emit::named_sources(name, {{std::string(name), api::compile_offline(recipe_, arguments)}});
  }

 private:
  Code recall_or_build(const CallKey& key) {
    std::unique_lock lock(mutex_);
    const auto known = std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == key; });
    if (known != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, known);
      return {known->second};
    }
    lock.unlock();
    Code code = api::build(recipe_, key);
    lock.lock();
    recent_.emplace_front(key, code.executable);
    if (recent_.size() > max_remembered_calls) recent_.pop_back();
    return code;
  }

  const Recipe recipe_;
  std::mutex mutex_;
  std::list<std::pair<CallKey, std::shared_ptr<const Executable>>> recent_;  ///< The latest first.
};

}  // namespace

Kernel compile(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options) {
  return Kernel(std::make_shared<JitKernel>(Recipe(notation, declarations, options)));
}

}  // namespace tulle
