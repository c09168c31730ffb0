#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tulle::jit {

// A key is all the text that shapes an object. The cache only saves time, so whatever is wrong with it is a miss and
// never an error.

std::optional<std::string> read_cached_object(const std::string& key);
void write_cached_object(const std::string& key, std::string_view object);

}  // namespace tulle::jit
