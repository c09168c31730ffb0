// The reader and the writer of each kind of file.
#pragma once

#include <string_view>
#include <variant>

#include <tulle/files.hpp>

#include "runtime/files/output.hpp"
#include "runtime/files/share.hpp"

namespace tulle {

struct Reading : ReadOptions {
  /// If set, a `Listing` holds only this share's entries, and the reader notes in it what the other shares must settle.
  Share* share = nullptr;
  bool is_mapped = false;  ///< Whether `release_pages` may be called on the text.
};

/// A reader gives the values the type that the options ask for; `read` sees to the rest. Storage owns its buffers.
using Contents = std::variant<Listing, Storage>;

Contents read_matrix_market(std::string_view text, const Reading& options);
Contents read_tns(std::string_view text, const Reading& options);
Contents read_smtx(std::string_view text, const Reading& options);
Contents read_npy(std::string_view bytes, const Reading& options);
Contents read_json(std::string_view text, const Reading& options);

void write_matrix_market(OutputFile& file, const Storage& storage);
void write_tns(OutputFile& file, const Storage& storage);
void write_smtx(OutputFile& file, const Storage& storage);
void write_npy(OutputFile& file, const Storage& storage);
void write_json(OutputFile& file, const Storage& storage);

}  // namespace tulle
