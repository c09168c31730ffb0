// One function and one file for each command. main.cpp alone knows how their options are spelled.
#pragma once

#include <filesystem>
#include <string>

#include "compiler/cli/request.hpp"

namespace tulle::cli {

struct RunOptions {
  int threads = 0;
  int repeat = 1;
  std::filesystem::path report;
};
void run(const Request& request, const RunOptions& options);

void explain(const Request& request, bool as_json);

struct EmitOptions {
  std::string name = "kernel";
  std::filesystem::path folder;  ///< If empty, the kernel's source is printed.
};
void emit(const Request& request, const EmitOptions& options);

void show_cache();
void empty_cache();

}  // namespace tulle::cli
