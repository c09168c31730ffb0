#pragma once

#include <cstdint>

namespace tulle {

/// Where a kernel's machine code came from.
enum class CacheOutcome : std::uint8_t { miss, disk, memory };

}  // namespace tulle
