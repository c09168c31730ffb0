#include <set>

#include "compiler/api/offline.hpp"
#include "compiler/cli/commands.hpp"
#include "compiler/cli/manifest.hpp"
#include "compiler/extract/extract.hpp"
#include "runtime/files/output_files.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::cli {
namespace {

namespace fs = std::filesystem;

std::string escaped_for_make(const fs::path& path) {
  std::string text;
  for (const char c : fs::absolute(path).lexically_normal().string()) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

void write_sources(const std::vector<SourceFile>& sources, const std::set<fs::path>& inputs,
                   const EmitOptions& options) {
  std::error_code error;
  fs::create_directories(options.folder, error);
  if (error) fail("cannot create the folder {}: {}", options.folder.string(), error.message());
  OutputFiles files;
  for (const SourceFile& source : sources) files.add(options.folder / source.name, source.text);
  if (!options.depfile.empty()) {
    std::string rule = escaped_for_make(options.folder / sources.back().name) + ":";
    for (const fs::path& input : inputs) rule += " \\\n  " + escaped_for_make(input);
    files.add(options.depfile, rule + "\n");
  }
  files.commit();
}

}  // namespace

void emit(const Request& request, const EmitOptions& options) {
  const Kernel kernel = compile_request(request);
  const Arguments operands = load_operands(request, kernel);
  if (options.folder.empty()) fmt::print("{}", kernel.source(operands));
  else write_sources(kernel.emit(options.name.value_or("compute"), operands), {}, options);
}

void emit_manifest(const fs::path& path, const EmitOptions& options) {
  emit::OfflinePrograms programs;
  std::set<fs::path> inputs = {path};
  for (const auto& [name, request] : read_manifest(path)) {
    if (!request.plan.empty()) inputs.insert(request.plan);
    for (const auto& [tensor, file] : request.inputs) inputs.insert(file);
    try {
      const api::Recipe recipe(request.notation, declarations_of(request), options_of(request));
      programs.emplace_back(name, api::compile_offline(recipe, load_operands(request, compile_request(request))));
    } catch (const Error& error) {
      fail("{}: kernel {}: {}", path.string(), name, error.what());
    }
  }
  write_sources(emit::named_sources(options.name.value_or(path.stem()), programs), inputs, options);
}

void emit_extracted(const std::vector<std::string>& sources, const fs::path& build_folder, const EmitOptions& options) {
  const auto [programs, inputs] = extract::extract_kernels(sources, build_folder);
  write_sources({emit::extracted_source(options.name.value_or("extracted"), {programs.begin(), programs.end()})},
                inputs, options);
}

}  // namespace tulle::cli
