#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

namespace tulle {

/// Names the arguments of `compile`, so that a call finds the kernel that `extract` emitted for them.
std::string request_digest(std::string_view notation, const std::vector<Declaration>& declarations,
                           const Options& options);

}  // namespace tulle
