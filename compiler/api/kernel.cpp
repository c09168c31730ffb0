#include <algorithm>

#include <tulle/kernel.hpp>

#include "compiler/api/kernel_state.hpp"
#include "compiler/emit/sources.hpp"
#include "compiler/plan/explain.hpp"
#include "compiler/plan/formats.hpp"
#include "compiler/plan/planner.hpp"
#include "compiler/plan/saved_plan.hpp"

namespace tulle {
namespace {

using api::CallKey;
using api::Recipe;

/// Each holds machine code, so a kernel that meets ever new sizes forgets the oldest.
constexpr std::size_t max_remembered_calls = 64;

CallKey key_of(const Recipe& recipe, const Arguments& arguments) {
  const std::vector<const Tensor*> tensors = recipe.number(arguments);
  return recipe.key(tensors, recipe.extents(tensors));
}

plan::Plan plan_for(const Recipe& recipe, const CallKey& key) {
  return plan::choose_plan(recipe.program, key.signature, key.profile, recipe.choices);
}

lower::Lowered lower_for(const Recipe& recipe, const CallKey& key) {
  lower::Lowered lowered = lower::lower_plan(plan_for(recipe, key));
  lowered.executable.rules = recipe.program.rules;
  lowered.executable.stated_extents = recipe.stated_extents;
  return lowered;
}

api::Found build(const Recipe& recipe, const CallKey& key) {
  auto [executable, functions, links] = lower_for(recipe, key);
  const jit::Loaded loaded = functions.empty() ? jit::Loaded{.outcome = CacheOutcome::memory}
                                               : jit::load(emit::jit_source(functions), recipe.may_compile);
  for (const lower::Link& link : links) {
    executable.steps[link.step].*link.job = reinterpret_cast<kernel::Function>(loaded.module->function(link.function));
  }
  return {std::make_shared<const api::Compiled>(api::Compiled{std::move(executable), loaded.module}), loaded.outcome};
}

}  // namespace

api::Found Kernel::State::find(const CallKey& key) {
  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == key; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return {known->second};
  }
  lock.unlock();
  api::Found found = build(recipe, key);
  lock.lock();
  recent_.emplace_front(key, found.compiled);
  if (recent_.size() > max_remembered_calls) recent_.pop_back();
  return found;
}

Kernel compile(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options) {
  auto state = std::make_shared<Kernel::State>(Recipe(notation, declarations, options));
  return Kernel(std::move(state));
}

const std::vector<Parameter>& Kernel::parameters() const { return state_->recipe.parameters; }

std::vector<std::string> Kernel::outputs() const {
  const Recipe& recipe = state_->recipe;
  const std::vector<bool> is_output = recipe.outputs(recipe.number({}));
  std::vector<std::string> names;
  for (std::size_t number = 0; number < is_output.size(); ++number) {
    if (is_output[number]) names.push_back(recipe.parameters[number].name);
  }
  return names;
}

Shape Kernel::shape_of(std::string_view name, const Arguments& known) const {
  const Recipe& recipe = state_->recipe;
  const std::vector<std::int64_t> extents = recipe.extents(recipe.number(known));
  const int number = recipe.program.tensor_number(name);
  Shape shape(recipe.parameters[number].order);
  for (const ShapeRules::Subscript& subscript : recipe.program.rules.subscripts) {
    if (subscript.tensor == number) {
      shape[subscript.dimension] = known_extent(recipe.program.rules, extents, subscript.index);
    }
  }
  return shape;
}

std::string Kernel::explain(const Arguments& arguments) const {
  const Recipe& recipe = state_->recipe;
  return plan::explain(recipe.program, plan_for(recipe, key_of(recipe, arguments)));
}

std::string Kernel::plan(const Arguments& arguments) const {
  const Recipe& recipe = state_->recipe;
  return plan::save_plan(recipe.program, plan_for(recipe, key_of(recipe, arguments)));
}

std::string Kernel::source(const Arguments& arguments) const {
  const Recipe& recipe = state_->recipe;
  return emit::jit_source(lower_for(recipe, key_of(recipe, arguments)).functions);
}

std::vector<SourceFile> Kernel::emit(std::string_view name, const Arguments& arguments) const {
  const Recipe& recipe = state_->recipe;
  CallKey key = key_of(recipe, arguments);
  // The code will meet other tensors and other machines than these.
  key.profile = {key.profile.extents, key.profile.counts};
  for (plan::TensorSignature& tensor : key.signature) {
    if (tensor.layout) tensor.layout = plan::owned_layout(tensor.layout->format, tensor.layout->type);
  }
  return emit::offline_sources(lower_for(recipe, key), name, to_string(recipe.program));
}

}  // namespace tulle
