#pragma once

#include <tulle/context.hpp>
#include <tulle/storage.hpp>

namespace tulle {

/// Each fiber of a compressed level as words of 64 coordinates, with which a workspace marks it all at once.
/// The result is a CSR matrix of parents by words, with 64-bit indices and the bits as `u64` values.
Storage digest(const Storage& source, int level, const Context& context);

}  // namespace tulle
