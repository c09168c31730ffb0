#include "runtime/execute/destination.hpp"

#include <algorithm>
#include <cstdint>

#include <tulle/device.hpp>

#include "runtime/storage/bytes.hpp"
#include "runtime/storage/pattern.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

using Step = Executable::Step;

bool index_buffers_overlap(const Storage& storage, const Bytes& bytes) {
  return std::ranges::any_of(storage.levels, [&](const LevelBuffers& level) {
    return bytes_of(level.positions).overlaps(bytes) || bytes_of(level.coordinates).overlaps(bytes);
  });
}

auto writer_of(const Executable& executable, int slot) {
  return std::ranges::find(executable.steps, slot, &Step::result);
}

/// Whether a failure after the result is written is one that the result is allowed to show.
bool failures_may_show(const Executable& executable, int slot) {
  const auto is_dense = [&](int other) { return executable.slots[other].layout.format.is_dense(); };
  const auto writer = writer_of(executable, slot);
  const auto is_harmless = [&](const Step& step) {
    return (&step == &*writer || step.kind == Step::Kind::located) && (is_dense(slot) || !step.may_divide_by_zero);
  };
  const auto cannot_fail = [&](const Executable::Port& port) { return port.slot == slot || is_dense(port.slot); };
  return std::all_of(writer, executable.steps.end(), is_harmless) &&
         std::ranges::all_of(executable.outputs, cannot_fail);
}

}  // namespace

Destination::Destination(const Frame& frame, const Executable::Port& port, Tensor tensor)
    : frame_(frame), port_(port), tensor_(std::move(tensor)) {
  if (!tensor_.has_storage()) return;
  const Storage& storage = tensor_.storage();
  if (!storage.values.writable()) fail("the result {} views read-only memory", name());
  for (std::size_t level = 1; level < storage.value_strides.size(); ++level) {
    const int number = storage.format.level_count() - static_cast<int>(storage.value_strides.size() - level);
    if (storage.value_strides[level] == 0 && storage.level_size(number) > 1) {
      fail("the result {} has a stride of 0, so its cells are not distinct", name());
    }
  }
}

const std::string& Destination::name() const { return frame_.executable.rules.tensors[port_.tensor].name; }

bool Destination::accepts_values_of(const Storage& result) const {
  if (!tensor_.has_storage()) return false;
  const Storage& own = tensor_.storage();
  if (own.type != result.type || own.format != port_.format || own.shape != result.shape) return false;
  if (own.values.is_on_device() != result.values.is_on_device() && result.values.address() != nullptr) return false;
  if (own.format.is_dense()) return true;
  if (!own.values.is_on_device()) return same_pattern(own, result);
  const auto are_one = [](const LevelBuffers& a, const LevelBuffers& b) {
    return a.positions.address() == b.positions.address() && a.coordinates.address() == b.coordinates.address();
  };
  return std::ranges::equal(own.levels, result.levels, are_one);
}

bool Destination::overlaps_live_operand(const Storage& storage) const {
  const std::vector<Step>& steps = frame_.executable.steps;
  const auto writer = writer_of(frame_.executable, port_.slot);
  const Bytes written = bytes_of_values(storage);
  return std::ranges::any_of(frame_.executable.inputs, [&](const Executable::Port& input) {
    const Storage& operand = *frame_.slots[input.slot];
    if (index_buffers_overlap(operand, written)) return true;
    if (!bytes_of_values(operand).overlaps(written)) return false;
    const bool in_step = operand.values.address() == storage.values.address() &&
                         std::ranges::count(writer->overwritable, input.slot) != 0;
    const auto reads_it = [&](const Step& step) { return reads(step, input.slot); };
    const auto may_share_it = [&](const Step& step) {
      return step.kind == Step::Kind::repacked && step.source == input.slot;
    };
    return std::any_of(writer + (in_step ? 1 : 0), steps.end(), reads_it) || std::ranges::any_of(steps, may_share_it);
  });
}

std::optional<Buffer> Destination::lend(const Storage& pattern) {
  lent_ = nullptr;
  if (is_on_device(tensor_) != (frame_.executable.find_kernel != nullptr)) return std::nullopt;
  if (!failures_may_show(frame_.executable, port_.slot) || !accepts_values_of(pattern)) return std::nullopt;
  const Storage& own = tensor_.storage();
  if (!own.value_strides.empty() || own.values.size() != value_count(pattern) || overlaps_live_operand(own)) {
    return std::nullopt;
  }
  lent_ = &own;
  return own.values;
}

/// A result must outlive borrowed operands, and its values must be its own.
Storage Destination::owned(Storage result) const {
  bool shares_values = false;
  bool borrows_pattern = false;
  for (const Executable::Port& input : frame_.executable.inputs) {
    const Storage& operand = *frame_.slots[input.slot];
    const auto is_borrowed = [&](const LevelBuffers& level) {
      return index_buffers_overlap(operand, bytes_of(level.positions)) ||
             index_buffers_overlap(operand, bytes_of(level.coordinates));
    };
    shares_values |= bytes_of_values(operand).overlaps(bytes_of_values(result));
    borrows_pattern |= operand.borrowed && std::ranges::any_of(result.levels, is_borrowed);
  }
  result.borrowed = false;
  if (shares_values) return Tensor(result).clone().storage();
  return borrows_pattern ? with_own_pattern(std::move(result)) : result;
}

void Destination::stage(bool keep_buffers) {
  const Storage& result = *frame_.slots[port_.slot];
  replacement_.reset();
  copies_values_ = false;
  const Storage* own = tensor_.shared_storage().get();
  if (own != nullptr && own == lent_ && own->values.address() == result.values.address()) return;

  const bool must_keep = keep_buffers || (own != nullptr && own->borrowed);
  copies_values_ = (must_keep || result.format.is_dense()) && accepts_values_of(result);
  if (copies_values_) return;
  const Storage delivered = in_stated_widths(result);
  // Padding is marked by a coordinate that depends on the width.
  copies_values_ = must_keep && accepts_values_of(delivered);
  if (copies_values_) return;
  if (keep_buffers && !result.format.is_dense()) {
    fail("the values of {} cannot be updated alone: an operand's pattern has changed since it was computed", name());
  }
  if (own != nullptr && own->borrowed) fail("the result {} borrows its buffers, but its pattern would change", name());
  replacement_.emplace(owned(delivered));
}

Storage Destination::in_stated_widths(const Storage& result) const {
  try {
    return with_index_widths(result, port_.format);
  } catch (const Error& error) {
    fail("tensor {}: {}", name(), error.what());
  }
}

void Destination::deliver() {
  if (copies_values_) copy_values(*frame_.slots[port_.slot], tensor_.storage());
  if (replacement_) tensor_.share_contents(*std::exchange(replacement_, std::nullopt));
}

}  // namespace tulle
