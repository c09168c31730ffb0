#include "compiler/api/offline.hpp"

#include "compiler/plan/explain.hpp"
#include "compiler/plan/formats.hpp"

namespace tulle::api {
namespace {

constexpr int widest_index = 64;

/// The code will meet other tensors and other machines than these.
CallKey generalised(CallKey key) {
  key.profile = {key.profile.extents, key.profile.counts};
  for (plan::TensorSignature& tensor : key.signature) {
    if (tensor.layout) tensor.layout = plan::owned_layout(tensor.layout->format, tensor.layout->type);
  }
  return key;
}

/// With every index width that the operands' formats leave open at its widest.
CallKey widened(CallKey key) {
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
  const CallKey usual = generalised(recipe.key(typical));
  emit::OfflineProgram program{.notation = to_string(recipe.program),
                               .parameters = recipe.parameters,
                               .explanation = plan::explain(recipe.program, recipe.plan_for(usual))};
  program.variants.push_back({"usual", recipe.lower_for(usual)});
  if (const CallKey wide = widened(usual); wide != usual) program.variants.push_back({"wide", recipe.lower_for(wide)});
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
