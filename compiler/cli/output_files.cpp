#include "compiler/cli/output_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <tulle/files.hpp>

#include "runtime/support/fail.hpp"

namespace tulle::cli {
namespace {

namespace fs = std::filesystem;

/// A prefix, because the extension says which kind of file to write.
std::string temporary_prefix() { return fmt::format(".partial-{}-", getpid()); }

fs::path temporary_path(fs::path destination) {
  return destination.replace_filename(temporary_prefix() + destination.filename().string());
}

}  // namespace

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const fs::path& destination : destinations_) fs::remove(temporary_path(destination), ignored);
}

fs::path OutputFiles::stage(const fs::path& destination) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(destination, missing);
  // Renaming would replace a link or a device, such as /dev/stdout, and not write to it.
  if (fs::exists(status) && !fs::is_regular_file(status)) return destination;
  const auto is_same = [&](const fs::path& other) {
    return fs::weakly_canonical(fs::absolute(other)) == fs::weakly_canonical(fs::absolute(destination));
  };
  if (std::ranges::any_of(destinations_, is_same)) fail("two outputs are named {}", destination.string());
  return temporary_path(destinations_.emplace_back(destination));
}

void OutputFiles::add(const fs::path& destination, const Tensor& tensor) {
  try {
    write(stage(destination), tensor);
  } catch (const Error& error) {
    std::string message = error.what();
    const std::string prefix = temporary_prefix();
    if (const std::size_t at = message.find(prefix); at != std::string::npos) message.erase(at, prefix.size());
    throw Error(message);
  }
}

void OutputFiles::add(const fs::path& destination, std::string_view text) {
  std::ofstream file(stage(destination));
  file << text;
  file.close();
  if (!file) fail("cannot write {}: {}", destination.string(), std::strerror(errno));
}

void OutputFiles::commit() {
  for (const fs::path& destination : destinations_) fs::rename(temporary_path(destination), destination);
  destinations_.clear();
}

}  // namespace tulle::cli
