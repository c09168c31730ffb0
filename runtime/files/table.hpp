// The body of a Matrix Market or .tns file: one entry on each line, as 1-based coordinates and then a value.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <tulle/files.hpp>

#include "runtime/files/kinds.hpp"

namespace tulle {

struct TableLayout {
  Shape limits;  ///< The greatest coordinate that each column may hold.
  /// The type that the file declares; none if the lines have no values, which are then all 1.
  std::optional<Type> value_type;
  std::optional<std::int64_t> row_count;
};

/// Parses in parallel, and gives the values the type that `options` asks for. Memory follows the text, not the counts
/// that a header claims.
Entries read_table(std::string_view text, const TableLayout& layout, const Reading& options);

/// The lines that start in a reader's share of the bytes.
std::string_view share_of(std::string_view text, Reader reader);
std::string describe_miscount(std::int64_t announced_rows, std::int64_t rows);

/// Writes each value with the digits that it takes to read it back exactly.
void write_table(OutputFile& file, const Entries& entries, bool with_values = true);

/// The entries of a tensor for a file in which every other cell is zero.
Entries entries_for_listing(const Storage& storage);

}  // namespace tulle
