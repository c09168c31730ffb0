// Tensors, formats, views, files and emitted kernels: everything that works without the compiler.
#pragma once

#include <tulle/adapters.hpp>
#include <tulle/context.hpp>
#include <tulle/device.hpp>
#include <tulle/error.hpp>
#include <tulle/files.hpp>
#include <tulle/format.hpp>
#include <tulle/kernel.hpp>
#include <tulle/tensor.hpp>
#include <tulle/view.hpp>
