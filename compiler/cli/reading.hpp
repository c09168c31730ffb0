#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <tulle/files.hpp>

namespace tulle::cli {

std::int64_t parse_extent(std::string_view text);
/// `3x4x5`
Shape parse_shape(std::string_view text);

/// A whole file, which messages call "the `kind`". It must not be empty.
std::string read_text(const std::filesystem::path& path, std::string_view kind);

/// A long read shows how far it is, if standard error is a terminal.
Tensor read_with_progress(const std::filesystem::path& path, ReadOptions options);

}  // namespace tulle::cli
