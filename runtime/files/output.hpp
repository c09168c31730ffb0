#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace tulle {

/// A file that is written beside its destination, and takes its place only in `commit`. A device, a pipe or an
/// open descriptor such as /dev/stdout cannot be replaced, and is appended to.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& destination, bool compressed);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writes what `print(text, item)` appends for each of `count` items, which it prints in parallel.
  void write_each(std::int64_t count, const std::function<void(std::string&, std::int64_t)>& print);
  void close();
  void commit();

  const std::filesystem::path& destination() const { return destination_; }
  bool replaces_same_file(const OutputFile& other) const { return !target_.empty() && target_ == other.target_; }

 private:
  std::filesystem::path destination_;
  std::filesystem::path target_;  ///< The destination with its links followed, if it can be replaced.
  std::filesystem::path partial_;
  gzFile_s* file_ = nullptr;
};

}  // namespace tulle
