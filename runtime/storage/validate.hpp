#pragma once

#include <tulle/storage.hpp>

namespace tulle {

// The parts of `validate` that read no positions or coordinates, beyond those that give the counts.
void check_level_sizes(const Storage& storage);
void check_value_sizes(const Storage& storage);

}  // namespace tulle
