#include "runtime/files/output.hpp"

#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/support/chunks.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t items_per_round = 1 << 18;

[[noreturn]] void refuse_unwritable(std::error_code reason = {errno, std::generic_category()}) {
  fail("cannot write it: {}", reason.message());
}

/// The file that writing to `path` would fill, which need not exist yet. Empty if a rename could not stand in for that.
fs::path replaceable_file(fs::path path) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (type != fs::file_type::regular && type != fs::file_type::not_found) return {};
  for (; fs::is_symlink(path, error); path = path.parent_path() / fs::read_symlink(path, error)) {
    if (fs::canonical(path.parent_path() / ".", error).string().starts_with("/proc/")) return {};
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) refuse_unwritable(error);
  return target;
}

}  // namespace

OutputFile::OutputFile(const fs::path& destination, bool compressed)
    : destination_(destination), target_(replaceable_file(destination)) {
  if (target_.empty()) {
    file_ = gzopen(destination.c_str(), compressed ? "abe" : "abeT");
    if (file_ == nullptr) refuse_unwritable();
    return;
  }
  static std::atomic<int> opened = 0;
  std::error_code error;
  const fs::file_status existing = fs::status(target_, error);
  if (fs::exists(existing) && access(target_.c_str(), W_OK) != 0) refuse_unwritable();
  do {
    partial_ = target_.parent_path() / fmt::format(".tulle-{}-{}.part", getpid(), opened++);
    file_ = gzopen(partial_.c_str(), compressed ? "wbxe" : "wbxeT");
  } while (file_ == nullptr && errno == EEXIST);
  if (file_ == nullptr) refuse_unwritable();
  if (fs::exists(existing)) fs::permissions(partial_, existing.permissions(), error);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) gzclose(file_);
  std::error_code already_renamed;
  fs::remove(partial_, already_renamed);
}

void OutputFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) refuse_unwritable();
}

void OutputFile::write_each(std::int64_t count, const std::function<void(std::string&, std::int64_t)>& print) {
  const int chunks = chunk_count(std::min(count, items_per_round));
  std::vector<std::string> texts(chunks);
  for (std::int64_t first = 0; first < count; first += items_per_round) {
    for_each_chunk(chunks, [&](int chunk) {
      const Interval items = Interval{first, std::min(first + items_per_round, count)}.part(chunk, chunks);
      std::string text = std::move(texts[chunk]);
      text.clear();
      for (std::int64_t item = items.begin; item < items.end; ++item) print(text, item);
      texts[chunk] = std::move(text);
    });
    for (const std::string& text : texts) write(text);
  }
}

void OutputFile::close() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) refuse_unwritable();
}

void OutputFile::commit() {
  std::error_code error;
  if (!target_.empty()) fs::rename(partial_, target_, error);
  if (error) refuse_unwritable(error);
}

}  // namespace tulle
