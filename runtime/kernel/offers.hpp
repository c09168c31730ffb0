#pragma once

#include <optional>
#include <string_view>

#include <tulle/kernel.hpp>

namespace tulle::emitted {

/// The kernel that some `Offer` in this process holds out for a `request_digest`.
std::optional<Kernel> find_offer(std::string_view request);

}  // namespace tulle::emitted
