// All of Tulle's C++ API.
#pragma once

#include <tulle/cache.hpp>
#include <tulle/expression.hpp>
#include <tulle/gradient.hpp>
#include <tulle/kernel.hpp>
#include <tulle/runtime.hpp>
#include <tulle/tune.hpp>
