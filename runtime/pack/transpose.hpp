#pragma once

#include <optional>

#include <tulle/storage.hpp>

namespace tulle {

/// Repacks a compressed matrix with its two levels exchanged, as from `csr` to `csc`. The source's fibers hold distinct
/// coordinates and come in order, so one counting pass suffices and nothing is unpacked. Empty for other formats.
std::optional<Storage> exchange_levels(const Storage& source, const Format& format);

}  // namespace tulle
