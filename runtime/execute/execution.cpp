#include "runtime/execute/execution.hpp"

#include <algorithm>
#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/execute/digest.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/threads.hpp"

namespace tulle {
namespace {

using Step = Executable::Step;

std::uint64_t hash_of(const Buffer& indices, std::uint64_t seed) {
  if (indices.stride() == 1) {
    return XXH3_64bits_withSeed(indices.data(), indices.size() * size_of(indices.type()), seed);
  }
  for (std::int64_t at = 0; at < indices.size(); ++at) {
    const std::int64_t index = indices.integer(at);
    seed = XXH3_64bits_withSeed(&index, sizeof index, seed);
  }
  return seed;
}

}  // namespace

std::vector<const Shape*> fixed_shapes(std::span<const Tensor* const> tensors, const std::vector<bool>& is_read) {
  std::vector<const Shape*> shapes(tensors.size());
  for (std::size_t number = 0; number < tensors.size(); ++number) {
    const Tensor* tensor = tensors[number];
    if (tensor != nullptr && tensor->has_storage() && (is_read[number] || !tensor->is_inferred())) {
      shapes[number] = &tensor->shape();
    }
  }
  return shapes;
}

Execution::Execution(const Executable& executable, std::span<const Tensor> operands, std::span<const Tensor> results,
                     std::vector<std::int64_t> extents, const Context& context)
    : frame_{executable, std::move(extents), context} {
  if (context.threads < 0) fail("the thread count is negative: {}", context.threads);
  frame_.context.threads = thread_count(context.threads);
  for (int index = 0; index < std::ssize(frame_.extents); ++index) {
    known_extent(executable.rules, frame_.extents, index);
  }
  frame_.slots.resize(executable.slots.size());
  for (const Executable::Port& port : executable.inputs) {
    const Tensor& tensor = operands[operands_.size()];
    frame_.slots[port.slot] = tensor.shared_storage();
    operands_.push_back({tensor, tensor.shared_storage()});
  }
  for (const Executable::Port& port : executable.outputs) {
    const Tensor& tensor = results[results_.size()];
    if (std::ranges::any_of(results_, [&](const Watched& other) { return other.tensor.same_handle(tensor); })) {
      fail("the result {} is the same tensor as another result", executable.rules.tensors[port.tensor].name);
    }
    destinations_.emplace_back(frame_, port, tensor);
    results_.push_back({tensor, tensor.shared_storage()});
  }
  for (const Step& step : executable.steps) steps_.emplace_back(frame_, step);
  place_dense_results();
  // Later steps read results whose size is not known yet.
  for (auto state = steps_.begin(); const Step& step : executable.steps) {
    if (step.kind != Step::Kind::located) break;
    naming(step.result, [&] { state++->launcher.prepare(); });
  }
}

bool Execution::is_current() const {
  const auto is_unchanged = [](const Watched& watched) { return watched.tensor.shared_storage() == watched.storage; };
  return std::ranges::all_of(operands_, is_unchanged) && std::ranges::all_of(results_, is_unchanged);
}

template <class Action>
void Execution::naming(int slot, const Action& action) const {
  try {
    action();
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    fail("tensor {}: {}", frame_.executable.slots[slot].name, error.what());
  } catch (const std::bad_alloc&) {
    fail("tensor {}: out of memory", frame_.executable.slots[slot].name);
  }
}

void Execution::place_values(int slot, Storage pattern) {
  const auto destination = std::ranges::find(destinations_, slot, &Destination::slot);
  const std::optional<Buffer> lent = destination != destinations_.end() ? destination->lend(pattern) : std::nullopt;
  pattern.values = lent ? *lent : Buffer::allocate(pattern.type, value_count(pattern));
  frame_.set(slot, std::move(pattern));
}

void Execution::place_dense_results() {
  for (const Step& step : frame_.executable.steps) {
    if (step.kind != Step::Kind::located || frame_.slots[step.result] != nullptr) continue;
    naming(step.result, [&] { place_values(step.result, frame_.outline(step.result)); });
  }
}

void Execution::run_step(const Step& step, StepState& state, bool patterns_are_kept) {
  const std::shared_ptr<const Storage>& result = frame_.slots[step.result];
  const BufferPool::Round round(state.pool);
  if (step.kind == Step::Kind::digested) {
    if (!patterns_are_kept) {
      const Format& format = frame_.executable.slots[step.result].layout.format;
      frame_.set(step.result, digest(*frame_.slots[step.source], step.source_level, format, frame_.context));
    }
    return;
  }
  if (step.kind == Step::Kind::repacked) {
    const Storage outline = frame_.outline(step.result);
    Storage source = *frame_.slots[step.source];
    source.shape = outline.shape;
    source.format = step.source_format.value_or(source.format);
    return frame_.set(step.result, repack(source, outline.format, step.duplicates));
  }
  // A host may have edited a borrowed pattern, of which the result has a copy.
  const auto may_have_changed = [&](const auto& source) {
    return state.pattern != source || (source->borrowed && !patterns_are_kept);
  };
  if (step.kind == Step::Kind::shared && (result == nullptr || may_have_changed(frame_.slots[step.source]))) {
    Storage pattern = frame_.outline(step.result);
    pattern.borrowed = frame_.slots[step.source]->borrowed;
    std::copy_n(frame_.slots[step.source]->levels.begin(), step.source_level, pattern.levels.begin());
    place_values(step.result, std::move(pattern));
    state.pattern = frame_.slots[step.source];
  }
  state.launcher.prepare();
  if (step.kind != Step::Kind::assembled) return state.launcher.compute(result->values);
  if (patterns_are_kept) state.assembly.fill();
  else state.assembly.build();
}

void Execution::run_steps(bool patterns_are_kept) {
  place_dense_results();
  for (auto state = steps_.begin(); const Step& step : frame_.executable.steps) {
    naming(step.result, [&] { run_step(step, *state++, patterns_are_kept); });
  }
}

void Execution::deliver(bool keep_buffers) {
  const BufferPool::Round round(delivery_pool_);
  for (Destination& destination : destinations_) destination.stage(keep_buffers);
  for (std::size_t number = 0; number < destinations_.size(); ++number) {
    destinations_[number].deliver();
    Watched& result = results_[number];
    if (result.tensor.shared_storage() == result.storage) continue;
    // The slot's buffers are now the caller's, so the next run must ask for them again.
    result.storage = result.tensor.shared_storage();
    frame_.slots[destinations_[number].slot()] = nullptr;
  }
}

void Execution::run() {
  pattern_hash_.reset();
  run_steps(false);
  deliver(false);
}

void Execution::update_values() {
  const std::uint64_t hash = hash_operand_patterns();
  if (pattern_hash_.value_or(hash) != hash) fail("values cannot be updated alone: an operand's pattern has changed");
  const bool patterns_are_kept = std::exchange(pattern_hash_, std::nullopt).has_value();
  run_steps(patterns_are_kept);
  deliver(true);
  pattern_hash_ = hash;
}

std::uint64_t Execution::hash_operand_patterns() const {
  std::uint64_t hash = 0;
  for (const Watched& operand : operands_) {
    for (const LevelBuffers& level : operand.storage->levels) {
      hash = hash_of(level.coordinates, hash_of(level.positions, hash));
    }
  }
  return hash;
}

}  // namespace tulle
