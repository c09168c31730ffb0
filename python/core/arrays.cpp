#include "python/core/arrays.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "python/core/gpu.hpp"
#include "runtime/driver/queue.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::python {
namespace {

using Integers = std::vector<std::int64_t>;
using Code = nb::dlpack::dtype_code;

Code code_of(Type type) {
  if (type == boolean) return Code::Bool;
  if (type == bf16) return Code::Bfloat;
  if (is_integer(type)) return is_signed_integer(type) ? Code::Int : Code::UInt;
  return is_complex(type) ? Code::Complex : Code::Float;
}

nb::dlpack::dtype dtype_of(Type type) {
  return {static_cast<std::uint8_t>(code_of(type)), static_cast<std::uint8_t>(CHAR_BIT * size_of(type)), 1};
}

Type type_from(nb::dlpack::dtype dtype) {
  for (int number = 0; number <= static_cast<int>(c64); ++number) {
    if (dtype_of(static_cast<Type>(number)) == dtype) return static_cast<Type>(number);
  }
  fail("Tulle has no type for its elements (DLPack code {}, {} bits)", dtype.code, dtype.bits);
}

/// Throws unless that is the GPU of the call.
bool is_on_gpu(const nb::ndarray<nb::ro>& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return false;
  if (kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value) {
    fail("it is on a device of DLPack type {}, and only the CPU and CUDA are served", kind);
  }
  const std::optional<int> gpu = GpuScope::current();
  if (!gpu) fail("it is on a GPU, where only a kernel's call takes it");
  if (array.device_id() != *gpu) fail("it is on GPU {}, and another on GPU {}", array.device_id(), *gpu);
  return true;
}

nb::object strided_array(const Buffer& buffer, const Shape& shape, const Integers& strides, bool is_writable) {
  const nb::capsule owner(new Buffer(buffer), [](void* kept) noexcept { delete static_cast<Buffer*>(kept); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  const nb::dlpack::dtype dtype = dtype_of(buffer.type() == bf16 ? u16 : buffer.type());
  if (buffer.is_on_device()) {
    return nb::ndarray<nb::array_api>(buffer.address(), sizes.size(), sizes.data(), owner, strides.data(), dtype,
                                      nb::device::cuda::value, GpuScope::current().value())
        .cast();
  }
  const auto wrapped = [&]<class... Traits>(Traits...) -> nb::object {
    return nb::ndarray<nb::numpy, Traits...>(buffer.data(), sizes.size(), sizes.data(), owner, strides.data(), dtype)
        .cast();
  };
  return is_writable && buffer.writable() ? wrapped() : wrapped(nb::ro{});
}

}  // namespace

HostArray::HostArray(nb::handle array, bool for_writing) {
  const auto kept = std::make_shared<nb::ndarray<nb::ro>>();
  nb::ndarray<> writable;
  const bool is_writable = for_writing && nb::try_cast(array, writable, false);
  if (is_writable) *kept = nb::ndarray<nb::ro>(writable);
  else if (!nb::try_cast(array, *kept, false)) throw NeedsCopy("it is not an array of numbers that Tulle can address");
  const Type type = type_from(kept->dtype());
  const std::size_t alignment = size_of(type) / (is_complex(type) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(kept->data()) % alignment != 0) throw NeedsCopy("its elements are not aligned");
  first_ = Buffer(type, const_cast<void*>(kept->data()), 0, 1, kept, is_writable).on_device(is_on_gpu(*kept));
  shape_.assign(kept->shape_ptr(), kept->shape_ptr() + kept->ndim());
  const bool is_empty = kept->size() == 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    strides_.push_back(shape_[axis] > 1 && !is_empty ? kept->stride(axis) : 0);
  }
}

Buffer HostArray::reach(std::int64_t direction) const {
  std::int64_t size = std::ranges::count(shape_, 0) == 0 ? 1 : 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) size += (shape_[axis] - 1) * std::abs(strides_[axis]);
  return from_first(size, direction);
}

Buffer HostArray::from_first(std::int64_t size, std::int64_t stride) const {
  return Buffer(first_.type(), first_.address(), size, stride, first_.owner(), first_.writable())
      .on_device(first_.is_on_device());
}

Buffer HostArray::as_vector() const {
  if (shape_.size() != 1) fail("expected an array with one dimension, but it has {}", shape_.size());
  return from_first(shape_[0], shape_[0] > 1 ? strides_[0] : 1);
}

Buffers HostArray::as_values() const {
  std::int64_t step = 1;
  bool is_adjacent = true;
  for (std::size_t axis = shape_.size(); axis-- > 0; step *= shape_[axis]) {
    is_adjacent &= shape_[axis] == 1 || strides_[axis] == step;
  }
  if (is_adjacent || step == 0) return {.values = reach(1)};
  if (shape_.size() == 1) return {.values = as_vector()};
  const auto [least, greatest] = std::ranges::minmax(strides_);
  if (least < 0 && greatest > 0) throw NeedsCopy("its strides have both signs");
  Buffers buffers{.values = reach(least < 0 ? -1 : 1), .value_strides = strides_};
  for (std::int64_t& stride : buffers.value_strides) stride = std::abs(stride);
  return buffers;
}

Tensor HostArray::as_dense_tensor() const {
  // `view` checks strides against one buffer, which cannot stretch both ways from the first element.
  Storage storage{shape_,        dense.for_order(static_cast<int>(shape_.size())),
                  first_.type(), std::vector<LevelBuffers>(shape_.size()),
                  reach(1),      {},
                  true};
  Integers strides = adjacent_strides(storage);
  for (std::size_t axis = 0; axis < shape_.size() && storage.values.size() > 0; ++axis) {
    if (shape_[axis] == 1 || strides[axis + 1] == strides_[axis]) continue;
    strides[axis + 1] = strides_[axis];
    storage.value_strides = strides;
  }
  if (first_.is_on_device()) count_full_levels(storage);
  return Tensor(std::move(storage));
}

nb::object to_array(const Buffer& buffer, bool is_writable) {
  return strided_array(buffer, {buffer.size()}, {buffer.stride()}, is_writable);
}

nb::object values_to_array(const Storage& storage) {
  Shape shape = value_extents(storage);
  Integers strides = storage.value_strides.empty() ? adjacent_strides(storage) : storage.value_strides;
  if (storage.format.is_dense()) {
    shape.erase(shape.begin());
    strides.erase(strides.begin());
  }
  const bool is_implied = storage.format.explicit_value().has_value();
  return strided_array(is_implied ? position_values(storage) : storage.values, shape, strides, !is_implied);
}

}  // namespace tulle::python
