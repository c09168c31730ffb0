// One function for each command. main.cpp alone knows how their options are spelled.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compiler/cli/request.hpp"

namespace tulle::cli {

struct RunOptions {
  int threads = 0;
  int repeat = 1;
  std::filesystem::path report;
};
void run(const Request& request, const RunOptions& options);

struct Explanation {
  bool as_json = false;
  bool as_source = false;
};
void explain(const Request& request, Explanation form);

struct EmitOptions {
  std::optional<std::string> name;
  std::filesystem::path folder;  ///< If empty, the kernel's source is printed.
  std::filesystem::path depfile;
};
void emit(const Request& request, const EmitOptions& options);
void emit_manifest(const std::filesystem::path& path, const EmitOptions& options);
void emit_extracted(const std::vector<std::string>& sources, const std::filesystem::path& build_folder,
                    const EmitOptions& options);

struct TuneRequest {
  std::optional<double> seconds;
  bool exhaustive = false;
  bool finite = false;
  std::vector<std::string> kept;  ///< The operands that stay in their formats.
  std::filesystem::path save;
};
void tune(const Request& request, const TuneRequest& wanted, int threads);

/// The file that `convert` or `info` reads. An empty option is not given.
struct Source {
  std::filesystem::path path;
  std::string format;
  std::string type;
  std::string shape;
  Duplicates duplicates = Duplicates::sum;
};
/// Unless the default layout is needed, a coordinate file is read as a list, which any shape fits.
Tensor read_source(const Source& source, bool needs_layout);
void convert_file(const Source& source, const std::filesystem::path& destination);
void show_info(const Source& source, const std::filesystem::path& picture);

void show_cache();
void empty_cache();

}  // namespace tulle::cli
