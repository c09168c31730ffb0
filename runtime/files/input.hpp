#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include <tulle/error.hpp>

namespace tulle {

/// A mistake at a place in the file being read. `read` turns the place into a line number.
class ParseError : public Error {
 public:
  ParseError(const char* where, const std::string& reason) : Error(reason), where_(where) {}
  const char* where() const { return where_; }

 private:
  const char* where_;
};

/// The contents of a file, uncompressed.
struct FileBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
  bool is_mapped = false;
};

FileBytes load_bytes(const std::filesystem::path& path);

/// Lets the system take back the pages of part of a mapped file. They can still be read.
void release_pages(std::string_view mapped);

/// The same text in UTF-8 with no byte-order mark, and with a line feed in each line ending.
FileBytes as_plain_text(FileBytes file);

}  // namespace tulle
