#include <array>
#include <charconv>

#include "runtime/files/table.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

template <class T>
void append_field(std::string& line, T number) {
  std::array<char, 32> digits;
  line.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr).push_back(' ');
}

template <class T>
void append_value(std::string& line, const void* address) {
  const T value = *static_cast<const T*>(address);
  if constexpr (kernel::ComplexNumber<T>) {
    append_field<double>(line, value.re);
    append_field<double>(line, value.im);
  } else if constexpr (std::is_integral_v<T>) {
    append_field(line, +value);
  } else {
    append_field(line, kernel::convert<double>(value));
  }
}

}  // namespace

void write_table(OutputFile& file, const Entries& entries, bool with_values) {
  const std::vector<Indices> columns(entries.coordinates.begin(), entries.coordinates.end());
  const auto append = visit_type(entries.values.type(), []<class T>(T) { return &append_value<T>; });
  file.write_each(entries.values.size(), [&](std::string& text, std::int64_t entry) {
    for (const Indices& column : columns) append_field(text, column[entry] + 1);
    if (with_values) append(text, address_of(entries.values, entry));
    text.back() = '\n';
  });
}

Entries entries_for_listing(const Storage& storage) {
  const Scalar& implicit = storage.format.implicit_value();
  if (!storage.format.is_dense() && !implicit.same_as(0)) {
    fail("this kind of file cannot hold implicitVal = {}; write .json or .npy, or make the tensor dense",
         to_string(implicit));
  }
  return unpack(storage);
}

}  // namespace tulle
