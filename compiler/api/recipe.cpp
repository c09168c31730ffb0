#include "compiler/api/recipe.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/jit/host.hpp"
#include "compiler/plan/explain.hpp"
#include "compiler/plan/formats.hpp"
#include "compiler/plan/planner.hpp"
#include "compiler/plan/prefetching.hpp"
#include "compiler/plan/saved_plan.hpp"
#include "runtime/support/caret.hpp"
#include "runtime/values/indices.hpp"

namespace tulle::api {
namespace {

bool fits(const Format& declared, const Storage& storage) {
  if (declared == storage.format) return true;
  const Format actual = layout_of(storage).format;
  const auto agrees = [](int stated, int used) { return stated == 0 || used == 0 || stated == used; };
  return declared.with_widths(0, 0) == actual.with_widths(0, 0) &&
         agrees(declared.position_width(), actual.position_width()) &&
         agrees(declared.coordinate_width(), actual.coordinate_width());
}

/// Each statement has its own indices, but those that subscript one dimension of a tensor have one extent.
void share_greatest(const ShapeRules& rules, std::vector<double>& buckets) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const ShapeRules::Subscript& to : rules.subscripts) {
      for (const ShapeRules::Subscript& from : rules.subscripts) {
        if (from.tensor != to.tensor || from.dimension != to.dimension) continue;
        changed |= buckets[to.index] < buckets[from.index];
        buckets[to.index] = std::max(buckets[to.index], buckets[from.index]);
      }
    }
  }
}

/// Indices of sparse operands are typically long, and the others short.
std::vector<double> bucketed_extents(const ShapeRules& rules, const plan::Signature& signature,
                                     std::span<const std::int64_t> extents) {
  const auto is_sparse = [](const plan::TensorSignature& tensor) {
    return tensor.layout && !tensor.layout->format.is_dense();
  };
  std::vector<double> buckets(
      extents.size(), std::ranges::any_of(signature, is_sparse) ? plan::typical_dense_extent : plan::typical_extent);
  for (const ShapeRules::Subscript& subscript : rules.subscripts) {
    if (is_sparse(signature[subscript.tensor])) buckets[subscript.index] = plan::typical_extent;
  }
  if (std::ranges::count(extents, unknown_extent) > 0) share_greatest(rules, buckets);
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (extents[index] != unknown_extent) buckets[index] = plan::extent_bucket(extents[index]);
  }
  return buckets;
}

std::vector<std::vector<std::int64_t>> dividing_blocks(const plan::Signature& signature,
                                                       std::span<const std::int64_t> extents) {
  std::vector<std::vector<std::int64_t>> divisors;
  for (const plan::TensorSignature& tensor : signature) {
    for (const Level& level : tensor.layout ? tensor.layout->format.levels() : std::span<const Level>()) {
      if (level.expression.kind != LevelExpression::Kind::mod) continue;
      divisors.resize(extents.size());
      for (std::size_t index = 0; index < extents.size(); ++index) {
        if (extents[index] % level.expression.block == 0) plan::extend(divisors[index], {level.expression.block});
      }
    }
  }
  return divisors;
}

/// Looking takes a pass over the positions, which only pays for tensors whose upper levels a sparse result may share.
bool has_no_empty_fibers(const Storage& storage) {
  const auto is_compressed = [](const Level& level) {
    return traits(level.kind).has_positions && traits(level.kind).appendable;
  };
  if (storage.borrowed || storage.values.is_on_device() || storage.format.order() < 3 ||
      !std::ranges::all_of(storage.format.levels().subspan(1), is_compressed))
    return false;
  return std::ranges::all_of(storage.levels | std::views::drop(1), [](const LevelBuffers& level) {
    const Indices positions(level.positions);
    bool rises = true;
    for (std::int64_t parent = 1; parent < positions.size(); ++parent) {
      rises &= positions[parent - 1] < positions[parent];
    }
    return rises;
  });
}

std::vector<double> bucketed_counts(const Storage& storage) {
  std::vector<double> counts(storage.format.level_count());
  for (int level = 0; level < std::ssize(counts); ++level) {
    counts[level] = plan::count_bucket(storage.position_count(level));
  }
  return counts;
}

}  // namespace

Recipe::Recipe(std::string_view notation, const std::vector<Declaration>& declarations, const Options& options)
    : program(notation::read_program(notation)), may_compile(options.may_compile) {
  target = options.target;
  rules = program.rules;
  stated_extents = options.extents;
  for (const notation::TensorUse& tensor : program.tensors) {
    parameters.push_back({tensor.name, tensor.order, tensor.is_read, tensor.is_written});
    is_read.push_back(tensor.is_read);
  }
  for (const Declaration& declaration : declarations) declare(declaration);
  for (const std::string& name : options.outputs) state_output(name);
  if (options.plan.empty()) return;
  plan::SavedPlan saved = plan::load_plan(program, options.plan);
  choices = std::move(saved.choices);
  for (const plan::SavedTensor& tensor : saved.tensors) {
    declare({tensor.name, tensor.format, tensor.type});
    if (tensor.is_output) state_output(tensor.name);
  }
}

void Recipe::declare(const Declaration& declaration) {
  const int number = program.tensor_number(declaration.name);
  Parameter& parameter = parameters[number];
  try {
    if (declaration.format) {
      const Format format = declaration.format->for_order(parameter.order);
      if (parameter.format.value_or(format) != format) {
        fail("it is declared both {} and {}", plan::short_name(*parameter.format), plan::short_name(format));
      }
      parameter.format = format;
    }
    if (declaration.type) {
      if (parameter.type.value_or(*declaration.type) != declaration.type) {
        fail("it is declared both {} and {}", to_string(*parameter.type), to_string(*declaration.type));
      }
      parameter.type = declaration.type;
    }
  } catch (const Error& error) {
    fail_at(rules.notation, rules.tensors[number].offset, "tensor {}: {}", parameter.name, error.what());
  }
}

void Recipe::state_output(std::string_view name) {
  const int number = program.tensor_number(name);
  if (!parameters[number].is_written) fail("{} cannot be an output: no statement assigns it", name);
  stated_outputs.resize(parameters.size());
  stated_outputs[number] = true;
}

std::vector<bool> Recipe::outputs(Tensors tensors) const {
  std::vector<bool> chosen = stated_outputs;
  chosen.resize(parameters.size());
  for (std::size_t number = 0; number < parameters.size(); ++number) {
    // A tensor that is passed to be read is kept as it is, if the outputs were stated without it.
    if (tensors[number] != nullptr && parameters[number].is_written && (stated_outputs.empty() || !is_read[number])) {
      chosen[number] = true;
    }
  }
  if (std::ranges::count(chosen, true) == 0) {
    chosen[program.tensor_number(program.statements.back().result.tensor)] = true;
  }
  return chosen;
}

plan::TensorSignature Recipe::signature_of(int number, const Tensor* tensor, bool is_output) const {
  const Parameter& declared = parameters[number];
  plan::TensorSignature signature{.format = declared.format, .type = declared.type, .is_output = is_output};
  if (tensor == nullptr || (!declared.is_read && tensor->is_inferred())) {
    if (!declared.is_read) return signature;
    signature.operand_format = declared.format ? *declared.format : dense.for_order(declared.order);
    signature.layout = plan::owned_layout(signature.operand_format, declared.type.value_or(f64));
    if (is_output) {
      signature = {signature.layout, signature.operand_format, signature.operand_format, signature.layout->type, true};
    }
    return signature;
  }
  const std::size_t offset = rules.tensors[number].offset;
  if (!tensor->has_storage()) {
    fail_at(rules.notation, offset, "the operand {} is an empty Tensor()", declared.name);
  }
  const Storage& storage = tensor->storage();
  if (declared.format && !fits(*declared.format, storage)) {
    fail_at(rules.notation, offset, "{} has the format {}, but the kernel was compiled for {}", declared.name,
            plan::short_name(storage.format), plan::short_name(*declared.format));
  }
  if (declared.type.value_or(storage.type) != storage.type) {
    fail_at(rules.notation, offset, "{} has the type {}, but the kernel was compiled for {}", declared.name,
            to_string(storage.type), to_string(*declared.type));
  }
  if (declared.is_read) {
    signature.layout = layout_of(storage);
    signature.operand_format = storage.format;
  }
  if (is_output && !tensor->is_inferred()) {
    signature.format = storage.format;
    signature.type = storage.type;
  }
  return signature;
}

CallKey Recipe::key(Tensors tensors, std::span<const std::int64_t> extents) const {
  static const jit::VectorUnit host = jit::host_vector_unit();
  CallKey key;
  plan::Profile& profile = key.profile;
  profile.is_measured = std::ranges::count(extents, unknown_extent) == 0;
  const std::vector<bool> is_output = outputs(tensors);
  for (int number = 0; number < std::ssize(parameters); ++number) {
    const Tensor* tensor = tensors[number];
    key.signature.push_back(signature_of(number, tensor, is_output[number]));
    profile.counts.push_back(tensor != nullptr && is_read[number] ? bucketed_counts(tensor->storage())
                                                                  : std::vector<double>{});
    if (tensor != nullptr && is_read[number] && has_no_empty_fibers(tensor->storage())) {
      profile.without_empty_fibers.push_back(number);
    }
    profile.is_measured &= tensor != nullptr || !is_read[number];
  }
  profile.extents = bucketed_extents(rules, key.signature, extents);
  if (profile.is_measured) {
    profile.divisors = dividing_blocks(key.signature, extents);
    std::vector<const Storage*> storages;
    for (const Tensor* tensor : tensors)
      storages.push_back(tensor != nullptr ? tensor->shared_storage().get() : nullptr);
    profile.scattered_levels = plan::find_scattered_levels(storages);
    profile.vector_bytes = host.bytes;
    profile.vector_registers = host.registers;
  }
  if (target == Target::cuda) profile.suit_gpu();
  return key;
}

CallKey Recipe::key(const Arguments& arguments) const {
  const std::vector<const Tensor*> tensors = number(arguments);
  return key(tensors, extents(tensors));
}

plan::Plan Recipe::plan_for(const CallKey& key) const {
  return plan::choose_plan(program, key.signature, key.profile, choices);
}

lower::Lowered Recipe::lower_for(const CallKey& key) const {
  lower::Lowered lowered = lower::lower_plan(plan_for(key));
  lowered.executable.rules = rules;
  lowered.executable.stated_extents = stated_extents;
  return lowered;
}

}  // namespace tulle::api
