#pragma once

#include <vector>

#include <tulle/kernel.hpp>

namespace tulle::tests {

/// Each is `s = x(i)` for its own kind of x, and is asked for in its own way.
std::vector<Kernel> sums();

/// x(i) += p(i); t(i) = 2 * x(i); s = t(i), with no outputs stated.
extern const Kernel update;

}  // namespace tulle::tests
