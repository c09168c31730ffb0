// The patterns of the Deep Learning Matrix Collection: a line of sizes, CSR's positions, and CSR's columns.
#include <fmt/ranges.h>

#include "runtime/files/kinds.hpp"
#include "runtime/files/lines.hpp"
#include "runtime/files/table.hpp"
#include "runtime/pack/pack.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

/// The line's `count` integers, each below `limit`.
Buffer parse_integers(std::string_view line, std::string_view what, std::uint64_t count, std::uint64_t limit) {
  const std::vector<std::string_view> fields = split_fields(line, ',');
  if (fields.size() != count) refuse(line, "expected {} {}, but the line has {}", count, what, fields.size());
  Buffer integers = Buffer::allocate(i64, std::ssize(fields));
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint64_t integer = parse_count(fields[index], fmt::format("each of the {}", what));
    if (integer >= limit) refuse(line, "the {} must be below {}, but one is {}", what, limit, integer);
    elements<std::uint64_t>(integers)[index] = integer;
  }
  return integers;
}

}  // namespace

Contents read_smtx(std::string_view text, const Reading& options) {
  const Buffer sizes =
      parse_integers(take_data_line(text), "sizes (rows, columns, entries)", 3, bounds_of(i64).greatest);
  const Shape shape{sizes.integer(0), sizes.integer(1)};
  const std::int64_t count = sizes.integer(2);
  const std::string_view line = take_data_line(text);
  const Buffer positions = parse_integers(line, "row positions", shape[0] + 1, count + 1);
  const auto starts = positions.as<const std::int64_t>();
  if (starts.front() != 0 || starts.back() != count || !std::ranges::is_sorted(starts)) {
    refuse(line, "the row positions must rise from 0 to {}", count);
  }
  const Buffer columns = parse_integers(take_data_line(text), "columns", count, shape[1]);
  if (const std::string_view extra = take_data_line(text); !extra.empty()) refuse(extra, "expected three lines only");
  const Buffer ones = Buffer::filled(Scalar(1).cast(options.type.value_or(f64)), count);
  const Entries entries = unpack({shape, csr.for_order(2), ones.type(), {{}, {positions, columns}}, ones});
  return Listing{shape, options.share != nullptr ? share_of(entries, options.share->reader) : entries};
}

void write_smtx(OutputFile& file, const Storage& storage) {
  if (storage.shape.size() != 2) fail("a .smtx file holds a matrix, not a tensor of order {}", storage.shape.size());
  const Storage rows = pack(storage.shape, without_value(entries_for_listing(storage), 0), csr);
  if (const std::vector<std::int64_t> others = indices_unlike(rows.values, 1); !others.empty()) {
    fail("a .smtx file holds only a pattern, and would lose the value {}; write .mtx",
         to_string(rows.values[others[0]]));
  }
  file.write(fmt::format("{}, {}\n", fmt::join(storage.shape, ", "), rows.values.size()));
  for (const Buffer& integers : {rows.levels[1].positions, rows.levels[1].coordinates}) {
    file.write_each(integers.size(), [&](std::string& text, std::int64_t index) {
      text.append(fmt::to_string(integers.integer(index))).push_back(' ');
    });
    file.write("\n");
  }
}

}  // namespace tulle
