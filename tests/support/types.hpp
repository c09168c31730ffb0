#pragma once

#include <array>

#include <tulle/type.hpp>

namespace tulle::tests {

inline constexpr std::array all_types = {f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, boolean, c128, c64};

}  // namespace tulle::tests
