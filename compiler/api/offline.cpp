#include "compiler/api/offline.hpp"

#include <algorithm>

#include "compiler/plan/explain.hpp"
#include "compiler/plan/formats.hpp"

namespace tulle::api {
namespace {

constexpr int widest_index = 64;

/// The code will meet other tensors and other machines than these.
CallKey generalised(CallKey key, const Recipe& recipe) {
  key.profile = {.extents = key.profile.extents, .counts = key.profile.counts, .has_narrow_extents = true};
  if (recipe.target == Target::cuda) key.profile.suit_gpu();
  const std::vector<std::int64_t> stated = recipe.extents(recipe.number({}));
  for (int index = 0; index < std::ssize(stated); ++index) {
    if (stated[index] != unknown_extent) key.profile.stated_indices.push_back(index);
  }
  for (plan::TensorSignature& tensor : key.signature) {
    if (tensor.layout) tensor.layout = plan::owned_layout(tensor.layout->format, tensor.layout->type);
  }
  return key;
}

/// With every index width that the formats leave open at its widest.
CallKey widened(CallKey key) {
  key.profile.has_narrow_extents = false;
  const auto widen = [](int stated) { return stated != 0 ? stated : widest_index; };
  for (plan::TensorSignature& tensor : key.signature) {
    if (!tensor.layout) continue;
    const Format& stated = tensor.operand_format;
    const Format wide = stated.with_widths(widen(stated.position_width()), widen(stated.coordinate_width()));
    tensor.layout = plan::owned_layout(wide, tensor.layout->type);
  }
  return key;
}

}  // namespace

emit::OfflineProgram compile_offline(const Recipe& recipe, const Arguments& typical) {
  const CallKey usual = generalised(recipe.key(typical), recipe);
  emit::OfflineProgram program{.notation = to_string(recipe.program),
                               .parameters = recipe.parameters,
                               .explanation = plan::explain(recipe.program, recipe.plan_for(usual))};
  program.variants.push_back({"usual", recipe.lower_for(usual)});
  lower::Lowered wide = recipe.lower_for(widened(usual));
  const auto layout = &Executable::Slot::layout;
  if (!std::ranges::equal(wide.executable.slots, program.variants[0].lowered.executable.slots, {}, layout, layout)) {
    program.variants.push_back({"wide", std::move(wide)});
  }
  return program;
}

emit::OfflineProgram compile_offline_for_any_outputs(Recipe recipe) {
  if (!recipe.stated_outputs.empty()) return compile_offline(recipe);
  // A call passes at least the tensors that are both read and written, and usually the last result.
  std::vector<bool> fewest = recipe.outputs(recipe.number({}));
  std::vector<bool> all;
  for (const Parameter& parameter : recipe.parameters) {
    if (parameter.is_read && parameter.is_written) fewest[all.size()] = true;
    all.push_back(parameter.is_written);
  }
  recipe.stated_outputs = fewest;
  emit::OfflineProgram program = compile_offline(recipe);
  program.takes_any_results = true;
  if (all == fewest) return program;
  recipe.stated_outputs = all;
  for (auto& [name, lowered] : compile_offline(recipe).variants) {
    program.variants.push_back({name + "_with_all_results", std::move(lowered)});
  }
  return program;
}

}  // namespace tulle::api
