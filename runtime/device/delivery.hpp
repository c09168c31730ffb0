#pragma once

#include <optional>

#include "runtime/device/chores.hpp"
#include "runtime/execute/destination.hpp"

namespace tulle {

/// Brings one result from the device's slot to the caller's tensor, on either side. What the device cannot do itself,
/// such as comparing patterns or checking a stated width, is done to a copy on the host.
class Delivery {
 public:
  /// Does all that can fail, short of a fault of the device. With `keep_buffers`, the pattern must stay as it is.
  Delivery(const Frame& frame, const Destination& destination, const Chores& chores, bool stays_on_device,
           bool keep_buffers);

  /// Whether it needs no buffer that the execution does not keep, and so may be left in the queue.
  bool is_in_place() const { return !replacement_ && !host_destination_; }
  void deliver();

 private:
  std::optional<Storage> in_stated_widths(Storage result) const;
  void stage_on_host(bool stays_on_device, bool keep_buffers);

  const Destination& destination_;
  const Chores& chores_;
  const Storage& result_;
  bool copies_values_ = false;
  std::optional<Storage> replacement_;

  Frame host_frame_;
  std::optional<Destination> host_destination_;
};

}  // namespace tulle
