#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace tulle {

/// A file that is written beside its destination, and takes its place only in `commit`.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& destination, bool compressed);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writes what `print(text, item)` appends for each of `count` items, which it prints in parallel.
  void write_each(std::int64_t count, const std::function<void(std::string&, std::int64_t)>& print);
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path partial_;
  gzFile_s* file_ = nullptr;
};

}  // namespace tulle
