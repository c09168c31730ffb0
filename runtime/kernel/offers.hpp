#pragma once

#include <optional>
#include <string>

#include <tulle/kernel.hpp>

namespace tulle::emitted {

/// The kernel that was last offered for a `request_digest`.
std::optional<Kernel> find_offer(const std::string& request);

}  // namespace tulle::emitted
