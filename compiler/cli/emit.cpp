#include "compiler/cli/commands.hpp"
#include "compiler/cli/output_files.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::cli {

void emit(const Request& request, const EmitOptions& options) {
  const Kernel kernel = compile_request(request);
  const Arguments operands = load_operands(request, kernel);
  if (options.folder.empty()) {
    fmt::print("{}", kernel.source(operands));
    return;
  }
  const std::vector<SourceFile> sources = kernel.emit(options.name, operands);
  std::error_code error;
  std::filesystem::create_directories(options.folder, error);
  if (error) fail("cannot create the folder {}: {}", options.folder.string(), error.message());
  OutputFiles files;
  for (const SourceFile& source : sources) files.add(options.folder / source.name, source.text);
  files.commit();
}

}  // namespace tulle::cli
