#include "runtime/device/delivery.hpp"

#include <algorithm>
#include <climits>

#include "runtime/values/indices.hpp"

namespace tulle {

Delivery::Delivery(const Frame& frame, const Destination& destination, const Chores& chores, bool stays_on_device,
                   bool keep_buffers)
    : destination_(destination),
      chores_(chores),
      result_(*frame.slots[destination.slot()]),
      host_frame_{frame.executable, {}, {}} {
  const Storage* own = destination.tensor().shared_storage().get();
  if (stays_on_device && destination.accepts_values_of(result_) && own->value_strides.empty() &&
      own->values.size() == result_.values.size()) {
    copies_values_ = own->values.address() != result_.values.address();
    return;
  }
  const bool must_keep = own != nullptr && (own->borrowed || (keep_buffers && !result_.format.is_dense()) ||
                                            destination.accepts_values_of(result_));
  if (stays_on_device && !must_keep) replacement_ = in_stated_widths(result_);
  if (replacement_) return;
  host_frame_.slots = frame.slots;
  stage_on_host(stays_on_device, keep_buffers);
}

/// Empty unless all that it takes is to narrow 64 bits to 32.
std::optional<Storage> Delivery::in_stated_widths(Storage result) const {
  const Format& stated = destination_.port().format;
  const auto is_plain = [](const Level& level) { return traits(level.kind).appendable; };
  if (!std::ranges::all_of(stated.levels(), is_plain) || layout_of(result).strided_positions ||
      layout_of(result).strided_coordinates)
    return std::nullopt;
  if (result.borrowed) result = chores_.queue().copy_of(result, true);
  const std::int64_t most = result.device_counts.empty() ? 0 : std::ranges::max(result.device_counts);
  const auto fit = [&](Buffer& buffer, int stated_width, std::int64_t greatest) {
    const int width = stated_width != 0 ? stated_width : static_cast<int>(size_of(index_type(greatest)) * CHAR_BIT);
    if (!is_integer(buffer.type()) || static_cast<int>(size_of(buffer.type()) * CHAR_BIT) == width) return true;
    if (width != 32 || size_of(buffer.type()) != sizeof(std::int64_t) || index_type(greatest) != i32) return false;
    buffer = chores_.narrowed(buffer);
    return true;
  };
  const std::int64_t widest = coordinate_type(result.shape, stated.with_widths(0, 0)) == i32 ? 0 : INT64_MAX;
  for (LevelBuffers& level : result.levels) {
    if (!fit(level.positions, stated.position_width(), most) ||
        !fit(level.coordinates, stated.coordinate_width(), widest))
      return std::nullopt;
  }
  result.format = stated;
  return result;
}

void Delivery::stage_on_host(bool stays_on_device, bool keep_buffers) {
  const Queue& queue = chores_.queue();
  Tensor mirror = destination_.tensor();
  if (stays_on_device) mirror = Tensor();
  if (stays_on_device && is_on_device(destination_.tensor())) {
    Storage copy = queue.copy_of(destination_.tensor().storage(), false);
    copy.borrowed = destination_.tensor().storage().borrowed;
    mirror = Tensor(std::move(copy));
  }
  host_frame_.set(destination_.slot(), queue.copy_of(result_, false));
  host_destination_.emplace(host_frame_, destination_.port(), mirror).stage(keep_buffers);
  if (!stays_on_device) return;
  const std::shared_ptr<const Storage> before = mirror.shared_storage();
  host_destination_->deliver();
  if (mirror.shared_storage() != before) replacement_ = queue.copy_of(mirror.storage(), true);
}

void Delivery::deliver() {
  const Tensor& tensor = destination_.tensor();
  if (copies_values_) chores_.queue().copy(result_.values, tensor.values());
  if (replacement_) return tensor.replace(*replacement_);
  if (!host_destination_) return;
  if (host_destination_->tensor().same_handle(tensor)) host_destination_->deliver();
  else chores_.queue().copy_values_back(host_destination_->tensor().storage(), tensor.storage());
}

}  // namespace tulle
