#pragma once

#include <cstdint>
#include <memory>
#include <ranges>
#include <span>

#include <tulle/scalar.hpp>

namespace tulle {

/// A strided array of one type, shared or borrowed. Copies refer to the same memory.
class Buffer {
 public:
  Buffer() = default;
  /// `stride` counts elements. `owner`, if given, is kept alive.
  Buffer(Type type, void* data, std::int64_t size, std::int64_t stride = 1, std::shared_ptr<const void> owner = {},
         bool writable = true);
  /// Borrows a vector, array or span. A temporary container does not compile.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Buffer(Range&& range)
      : Buffer(type_of<std::ranges::range_value_t<Range>>(),
               const_cast<std::ranges::range_value_t<Range>*>(std::ranges::data(range)), std::ssize(range), 1, {},
               !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Range>>>) {}

  /// Uninitialised and aligned for vectors. Throws `Error` if it cannot fit in memory.
  static Buffer allocate(Type type, std::int64_t size);
  static Buffer filled(const Scalar& value, std::int64_t size);

  Type type() const { return type_; }
  /// Throws if the buffer is on a device, where the host cannot read it.
  void* data() const {
    if (is_on_device_) refuse_host_access();
    return data_;
  }
  /// On the host or on a device.
  void* address() const { return data_; }
  bool is_on_device() const { return is_on_device_; }
  /// The same elements, known to lie in a device's memory.
  Buffer on_device(bool is_on_device = true) const {
    Buffer marked = *this;
    marked.is_on_device_ = is_on_device;
    return marked;
  }
  std::int64_t size() const { return size_; }
  std::int64_t stride() const { return stride_; }
  bool writable() const { return writable_; }
  /// Whether no other buffer shares the owner of its memory.
  bool is_sole_owner() const { return owner_.use_count() == 1; }
  const std::shared_ptr<const void>& owner() const { return owner_; }

  Scalar operator[](std::int64_t index) const;
  /// An element of an integer buffer.
  std::int64_t integer(std::int64_t index) const;
  /// Every `step`-th element from `first` on, sharing this buffer's memory and owner.
  Buffer slice(std::int64_t first, std::int64_t size, std::int64_t step = 1) const;
  /// A new buffer of adjacent elements, converted as `Scalar::cast` does.
  Buffer copy_as(Type type) const;

  /// Throws unless the elements are adjacent and of type `T`, and, for a non-const `T`, writable.
  template <class T>
  std::span<T> as() const {
    check_span(type_of<T>(), !std::is_const_v<T>);
    return {static_cast<T*>(data()), static_cast<std::size_t>(size_)};
  }

 private:
  void check_span(Type type, bool for_writing) const;
  [[noreturn]] static void refuse_host_access();

  Type type_ = f64;
  bool writable_ = true;
  bool is_on_device_ = false;
  void* data_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t stride_ = 1;
  std::shared_ptr<const void> owner_;
};

}  // namespace tulle
