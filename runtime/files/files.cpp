#include <tulle/files.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/ranges.h>

#include "runtime/files/input.hpp"
#include "runtime/files/kinds.hpp"
#include "runtime/files/output_files.hpp"
#include "runtime/files/table.hpp"
#include "runtime/pack/pack.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/memory.hpp"

namespace tulle {
namespace {

struct FileKind {
  std::string_view extension;
  bool is_text;
  Contents (*read)(std::string_view, const Reading&);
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

Tensor packed(Listing listing, const Format& format, const ReadOptions& options) {
  return Tensor(
      pack_in_bounds(listing.shape, std::move(listing.entries), format, options.duplicates, format.implicit_value()));
}

/// The format for what remains of a stored tensor that has lost dimensions.
Format reduced_format(const Format& stored) {
  return (stored.is_dense() ? dense : csf).with_implicit_value(stored.implicit_value());
}

Tensor in_wanted_format(const Tensor& tensor, const ReadOptions& options) {
  return !options.format || *options.format == tensor.format() ? tensor : convert(tensor, *options.format);
}

void check_shape(const Shape& shape, const ReadOptions& options) {
  if (options.shape && *options.shape != shape) fail("it holds {}, not {}", describe(shape), describe(*options.shape));
}

Tensor assemble(Listing listing, const ReadOptions& options) {
  reduce_order(listing, wanted_order(options, listing.shape.size()));
  const Format format = options.format.value_or(default_format(listing.shape, options));
  return packed(std::move(listing), format, options);
}

Tensor assemble(Storage storage, const ReadOptions& options) {
  const std::size_t order = wanted_order(options, storage.shape.size());
  if (order != storage.shape.size()) {
    Listing listing{storage.shape, unpack(storage)};
    reduce_order(listing, order);
    storage = pack(listing.shape, listing.entries, reduced_format(storage.format), options.duplicates);
  }
  return in_wanted_format(Tensor(std::move(storage)), options);
}

std::int64_t line_number(std::string_view text, const char* where) {
  // The end of the text belongs to its last line.
  if (where == text.end() && text.ends_with('\n')) --where;
  return std::count(text.begin(), where, '\n') + 1;
}

/// Puts the file's name before any error of `action`, and for a mistake in `contents`, the line.
template <class Action>
auto naming_file(const std::filesystem::path& path, const Action& action, const FileBytes& contents = {}) try {
  try {
    return action();
  } catch (const ParseError& error) {
    fail("{}:{}: {}", path.string(), line_number(contents.bytes, error.where()), error.what());
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", path.string());
  }
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

Contents parse(const std::filesystem::path& path, Reading options) {
  FileBytes file;
  const auto load = [&] {
    const FileKind& kind = kind_of(path);
    if (options.progress) options.progress(0);
    file = kind.is_text ? as_plain_text(load_bytes(path)) : load_bytes(path);
    options.is_mapped = file.is_mapped;
    return kind.read(file.bytes, options);
  };
  return naming_file(path, load, file);
}

}  // namespace

Tensor read(const std::filesystem::path& path, const ReadOptions& options) {
  Contents contents = parse(path, {options});
  return naming_file(path, [&] {
    Tensor tensor = std::visit([&](auto& parsed) { return assemble(std::move(parsed), options); }, contents);
    check_shape(tensor.shape(), options);
    if (options.progress) options.progress(1);
    return tensor;
  });
}

Tensor read(const std::filesystem::path& path, const Format& format) {
  return read(path, ReadOptions{.format = format});
}

Entries share_of(const Entries& entries, Reader reader) {
  const Interval own = reader.share_of(entries.values.size());
  Entries share{.values = entries.values.slice(own.begin, own.size())};
  for (const Buffer& column : entries.coordinates) share.coordinates.push_back(column.slice(own.begin, own.size()));
  return share;
}

Share read_share(const std::filesystem::path& path, const ReadOptions& options, Reader reader) {
  Share share{reader};
  Contents contents = parse(path, {options, &share});
  if (const Storage* whole = std::get_if<Storage>(&contents)) {
    share.format = whole->format;
    share.listing = {whole->shape, share_of(unpack(*whole), reader)};
  } else {
    share.listing = std::get<Listing>(std::move(contents));
  }
  return share;
}

void complete_share(Share& share, const std::filesystem::path& path, const ReadOptions& options) {
  naming_file(path, [&] {
    if (share.announced_rows.value_or(share.rows) != share.rows) {
      throw Error(describe_miscount(*share.announced_rows, share.rows));
    }
    const Shape& shape = share.listing.shape;
    const std::size_t stored_order = shape.size();
    reduce_order(share.listing, wanted_order(options, stored_order));
    check_shape(shape, options);
    if (share.format && shape.size() != stored_order)
      share.format = reduced_format(share.format->for_order(static_cast<int>(stored_order)));
    if (!share.format) share.format = options.format.value_or(default_format(shape, options));
  });
}

Tensor assemble_part(Listing part, const Format& format, const std::filesystem::path& path,
                     const ReadOptions& options) {
  return naming_file(path, [&] {
    Tensor tensor = in_wanted_format(packed(std::move(part), format, options), options);
    if (options.progress) options.progress(1);
    return tensor;
  });
}

void OutputFiles::add(const std::filesystem::path& destination, bool compressed,
                      const std::function<void(OutputFile&)>& fill) {
  OutputFile& file = files_.emplace_back(destination, compressed);
  const auto is_same = [&](const OutputFile& other) { return file.replaces_same_file(other); };
  if (std::ranges::count_if(files_, is_same) > 1) fail("two outputs name this file");
  fill(file);
  file.close();
}

void OutputFiles::add(const std::filesystem::path& destination, const Tensor& tensor) {
  naming_file(destination, [&] {
    const FileKind& kind = kind_of(destination);
    add(destination, is_gzip(destination), [&](OutputFile& file) { kind.write(file, tensor.storage()); });
  });
}

void OutputFiles::add(const std::filesystem::path& destination, std::string_view text) {
  naming_file(destination, [&] { add(destination, false, [&](OutputFile& file) { file.write(text); }); });
}

void OutputFiles::commit() {
  for (OutputFile& file : files_) naming_file(file.destination(), [&] { file.commit(); });
}

void write(const std::filesystem::path& path, const Tensor& tensor) {
  OutputFiles files;
  files.add(path, tensor);
  files.commit();
}

bool keeps_layout(const std::filesystem::path& path) {
  return naming_file(path, [&] { return kind_of(path).write == write_json; });
}

}  // namespace tulle
