#include "compiler/cli/commands.hpp"
#include "compiler/cli/reading.hpp"

namespace tulle::cli {

Tensor read_source(const Source& source, bool needs_layout) {
  ReadOptions options{.duplicates = source.duplicates, .default_to_coo = !needs_layout};
  if (!source.format.empty()) options.format = source.format;
  if (!source.type.empty()) options.type = parse_type(source.type);
  if (!source.shape.empty()) options.shape = parse_shape(source.shape);
  return read_with_progress(source.path, std::move(options));
}

void convert_file(const Source& source, const std::filesystem::path& destination) {
  write(destination, read_source(source, keeps_layout(destination)));
}

}  // namespace tulle::cli
