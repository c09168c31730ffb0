#include "compiler/api/build.hpp"

#include <utility>

#include "compiler/emit/printer.hpp"
#include "compiler/emit/sources.hpp"
#include "compiler/jit/jit.hpp"

namespace tulle::api {
namespace {

Code build_for_cpu(lower::Lowered lowered, bool may_compile) {
  const jit::Loaded loaded = lowered.functions.empty() ? jit::Loaded{.outcome = CacheOutcome::memory}
                                                       : jit::load(emit::jit_source(lowered), may_compile);
  for (const lower::Link& link : lowered.links) {
    lowered.executable.steps[link.step].*link.job =
        reinterpret_cast<kernel::Function>(loaded.module->function(link.function));
  }
  const auto both = std::make_shared<std::pair<Executable, std::shared_ptr<const Module>>>(
      std::move(lowered.executable), loaded.module);
  return {{both, &both->first}, loaded.outcome};
}

}  // namespace

Code build(const Recipe& recipe, const CallKey& key) {
  lower::Lowered lowered = recipe.lower_for(key);
  if (!key.device) return build_for_cpu(std::move(lowered), recipe.may_compile);
  const jit::Loaded loaded = jit::load_on_device(emit::jit_source(lowered), key.device, recipe.may_compile);
  lowered.executable.find_kernel = [module = loaded.module, names = emit::kernel_names(lowered)](int number) {
    return module->function(names[number]);
  };
  return {std::make_shared<Executable>(std::move(lowered.executable)), loaded.outcome};
}

}  // namespace tulle::api
