#pragma once

#include <cstdint>
#include <string_view>

#include <tulle/tensor.hpp>

namespace tulle::cli {

enum class Fill : std::uint8_t { ones, random };

/// A dense tensor. Random reals lie between 0 and 1 and integers from 0 to 9; the name is their seed.
Tensor filled_tensor(std::string_view name, const Shape& shape, Type type, Fill fill);

}  // namespace tulle::cli
