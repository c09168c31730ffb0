#pragma once

#include <string>
#include <string_view>

#include <tulle/tensor.hpp>

namespace tulle::cli {

/// A tensor's shape, type, format and first few entries.
std::string summary(std::string_view name, const Tensor& tensor);

}  // namespace tulle::cli
