#include <tulle/files.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/ranges.h>

#include "runtime/files/input.hpp"
#include "runtime/files/kinds.hpp"
#include "runtime/pack/pack.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

struct FileKind {
  std::string_view extension;
  bool is_text;
  Contents (*read)(std::string_view, const ReadOptions&);
  void (*write)(OutputFile&, const Storage&);
};

constexpr std::array<FileKind, 5> file_kinds{{
    {".mtx", true, read_matrix_market, write_matrix_market},
    {".tns", true, read_tns, write_tns},
    {".smtx", true, read_smtx, write_smtx},
    {".npy", false, read_npy, write_npy},
    {".json", true, read_json, write_json},
}};

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

bool is_gzip(const std::filesystem::path& path) { return extension_of(path) == ".gz"; }

const FileKind& kind_of(const std::filesystem::path& path) {
  const auto* kind =
      std::ranges::find(file_kinds, extension_of(is_gzip(path) ? path.stem() : path), &FileKind::extension);
  if (kind == file_kinds.end()) fail("the name must end in .mtx, .tns, .smtx, .npy or .json, with or without .gz");
  return *kind;
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "a scalar" : fmt::format("a tensor of shape {}", fmt::join(shape, " x "));
}

std::size_t wanted_order(const ReadOptions& options, std::size_t stored) {
  if (options.order) return *options.order;
  if (options.shape) return options.shape->size();
  return options.format && options.format->has_order() ? options.format->order() : stored;
}

/// Drops dimensions of size 1 from a vector or a matrix, last first.
void reduce_order(Listing& listing, std::size_t order) {
  const Shape stored = listing.shape;
  for (auto axis = std::ssize(stored) - 1; axis >= 0 && listing.shape.size() > order && stored.size() <= 2; --axis) {
    if (stored[axis] != 1) continue;
    listing.shape.erase(listing.shape.begin() + axis);
    listing.entries.coordinates.erase(listing.entries.coordinates.begin() + axis);
  }
  if (listing.shape.size() != order) fail("it holds {}, but one of order {} is needed", describe(stored), order);
}

const Format& default_format(const Shape& shape, const ReadOptions& options) {
  if (options.default_to_coo) return coo;
  return shape.size() == 2 ? csr : csf;
}

Tensor assemble(Listing listing, const ReadOptions& options) {
  reduce_order(listing, wanted_order(options, listing.shape.size()));
  const Format& format = options.format ? *options.format : default_format(listing.shape, options);
  return Tensor(
      pack_checked(listing.shape, std::move(listing.entries), format, options.duplicates, format.implicit_value()));
}

Tensor assemble(Storage storage, const ReadOptions& options) {
  const std::size_t order = wanted_order(options, storage.shape.size());
  if (order != storage.shape.size()) {
    Listing listing{storage.shape, unpack(storage)};
    reduce_order(listing, order);
    const Format format =
        (storage.format.is_dense() ? dense : csf).with_implicit_value(storage.format.implicit_value());
    storage = pack(listing.shape, listing.entries, format, options.duplicates);
  }
  const Tensor tensor(std::move(storage));
  return !options.format || *options.format == tensor.format() ? tensor : convert(tensor, *options.format);
}

std::int64_t line_number(std::string_view text, const char* where) {
  // The end of the text belongs to its last line.
  if (where == text.end() && text.ends_with('\n')) --where;
  return std::count(text.begin(), where, '\n') + 1;
}

/// Puts the file's name before any error of `action`, and for a mistake in `contents`, the line.
template <class Action>
auto naming_file(const std::filesystem::path& path, const Action& action, const FileBytes& contents = {}) {
  try {
    return action();
  } catch (const ParseError& error) {
    fail("{}:{}: {}", path.string(), line_number(contents.bytes, error.where()), error.what());
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace

Tensor read(const std::filesystem::path& path, const ReadOptions& options) {
  FileBytes file;
  const auto load = [&] {
    const FileKind& kind = kind_of(path);
    if (options.progress) options.progress(0);
    file = kind.is_text ? as_plain_text(load_bytes(path)) : load_bytes(path);
    Contents contents = kind.read(file.bytes, options);
    file = {};
    Tensor tensor = std::visit([&](auto& parsed) { return assemble(std::move(parsed), options); }, contents);
    if (options.shape && *options.shape != tensor.shape()) {
      fail("it holds {}, not {}", describe(tensor.shape()), describe(*options.shape));
    }
    if (options.progress) options.progress(1);
    return tensor;
  };
  return naming_file(path, load, file);
}

Tensor read(const std::filesystem::path& path, const Format& format) {
  return read(path, ReadOptions{.format = format});
}

void write(const std::filesystem::path& path, const Tensor& tensor) {
  naming_file(path, [&] {
    const FileKind& kind = kind_of(path);
    OutputFile file(path, is_gzip(path));
    kind.write(file, tensor.storage());
    file.commit();
  });
}

bool keeps_layout(const std::filesystem::path& path) {
  return naming_file(path, [&] { return kind_of(path).write == write_json; });
}

}  // namespace tulle
