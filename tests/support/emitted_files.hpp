#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include <fmt/core.h>
#include <tulle/kernel.hpp>

namespace tulle::tests {

/// Adds the kernel's files to the folder, and includes them in its `all.cpp` and `all.c`.
inline void emit_into(const std::filesystem::path& folder, const Kernel& kernel, const std::string& name,
                      const Arguments& typical = {}) {
  for (const SourceFile& file : kernel.emit(name, typical)) std::ofstream(folder / file.name) << file.text;
  std::ofstream(folder / "all.cpp", std::ios::app) << fmt::format("#include \"{}.cpp\"\n", name);
  std::ofstream(folder / "all.c", std::ios::app) << fmt::format("#include \"{}.h\"\n", name);
}

}  // namespace tulle::tests
