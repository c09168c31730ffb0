#pragma once

#include <tulle/context.hpp>
#include <tulle/storage.hpp>

namespace tulle {

/// Each fiber of a compressed level as words of 64 coordinates, which loops can mark or count all at once.
/// The result is a loose matrix of parents by words, in `format`, with the bits as `u64` values.
Storage digest(const Storage& source, int level, const Format& format, const Context& context);

}  // namespace tulle
