// Reading a file in several processes, each of which parses only its share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <tulle/files.hpp>

#include "runtime/support/chunks.hpp"

namespace tulle {

/// The entries of a coordinate file. They lie within the shape.
struct Listing {
  Shape shape;
  Entries entries;
};

/// One of `count` readers.
struct Reader {
  int number = 0;
  int count = 1;

  Interval share_of(std::int64_t size) const { return Interval{0, size}.part(number, count); }
};

/// The shares of all readers, in order, are the file's entries.
struct Share {
  Reader reader;
  /// Where a file does not state its shape, the one that these entries imply.
  Listing listing;
  /// What the entries are packed into: the format asked for, unless the file has one of its own to convert from.
  std::optional<Format> format;
  std::int64_t rows = 0;  ///< The lines of a table that held entries.
  std::optional<std::int64_t> announced_rows;
};

Entries share_of(const Entries& entries, Reader reader);

Share read_share(const std::filesystem::path& path, const ReadOptions& options, Reader reader);
/// Checks and orders the share as `read` does a whole file. Its shape and rows must by now be those of all readers.
void complete_share(Share& share, const std::filesystem::path& path, const ReadOptions& options);
/// Makes a tensor of any of the file's entries, given the format of their shares.
Tensor assemble_part(Listing part, const Format& format, const std::filesystem::path& path, const ReadOptions& options);

}  // namespace tulle
