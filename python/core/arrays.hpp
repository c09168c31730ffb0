// Python's arrays as Tulle's buffers, and the reverse. Neither way copies.
#pragma once

#include <cstdint>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <tulle/error.hpp>
#include <tulle/view.hpp>

namespace tulle::python {

namespace nb = nanobind;

/// An array whose elements cannot be addressed as they are. The package then passes a copy.
struct NeedsCopy : Error {
  using Error::Error;
};

/// An array that DLPack or the buffer protocol describes. Its buffers keep it alive.
class HostArray {
 public:
  /// It is read-only unless `for_writing` is set and its owner agrees.
  explicit HostArray(nb::handle array, bool for_writing = false);

  /// Throws unless it has one dimension.
  Buffer as_vector() const;
  /// As the values of a sparse tensor: one dimension for the entries, and one for each dense level below them.
  Buffers as_values() const;
  Tensor as_dense_tensor() const;

 private:
  /// The stretch of memory that the elements cover, if each stride is taken to have the sign of `direction`.
  Buffer reach(std::int64_t direction) const;
  Buffer from_first(std::int64_t size, std::int64_t stride) const;

  Buffer first_;  ///< Holds no elements.
  Shape shape_;
  std::vector<std::int64_t> strides_;  ///< 0 for a dimension that has nothing to step to.
};

/// A NumPy array, or on a GPU a DLPack one. NumPy has no `bf16`, so those numbers come as their bits, in `uint16`.
nb::object to_array(const Buffer& buffer, bool is_writable);
/// In the shape that `HostArray::as_values` or `as_dense_tensor` takes.
nb::object values_to_array(const Storage& storage);

}  // namespace tulle::python
