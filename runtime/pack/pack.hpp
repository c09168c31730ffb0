#pragma once

#include <tulle/storage.hpp>

namespace tulle {

/// `pack`, for entries that are known to lie within the shape. `filler` goes in stored cells that have no entry.
Storage pack_in_bounds(const Shape& shape, Entries entries, const Format& format, Duplicates duplicates,
                       const Scalar& filler);

/// The entries whose values are not `value`.
Entries without_value(const Entries& entries, const Scalar& value);

}  // namespace tulle
