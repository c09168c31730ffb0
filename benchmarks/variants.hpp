#pragma once

#include <vector>

#include "benchmarks/rows.hpp"

namespace tulle::benchmarks {

/// Rows that do the work of one of `textbook` in another spelling, format or type.
std::vector<Row> list_variants(const std::vector<Row>& textbook);

}  // namespace tulle::benchmarks
