#include "runtime/files/input.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <tulle/buffer.hpp>

#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

constexpr std::int64_t read_size = 1 << 20;

[[noreturn]] void refuse_unreadable() { fail("cannot read it: {}", std::generic_category().message(errno)); }

FileBytes first_bytes(const Buffer& buffer, std::size_t size) {
  return {{static_cast<const char*>(buffer.data()), size}, buffer.owner()};
}

FileBytes read_stream(gzFile file) {
  Buffer buffer = Buffer::allocate(u8, read_size);
  std::int64_t size = 0;
  while (true) {
    if (size + read_size > buffer.size()) {
      const Buffer larger = Buffer::allocate(u8, 2 * buffer.size());
      std::memcpy(larger.data(), buffer.data(), size);
      buffer = larger;
    }
    const int count = gzread(file, static_cast<char*>(buffer.data()) + size, read_size);
    int status = Z_OK;
    gzerror(file, &status);
    if (status == Z_ERRNO) refuse_unreadable();
    if (status != Z_OK) fail("the gzip data is {}", status == Z_BUF_ERROR ? "cut short" : "damaged");
    if (count == 0) return first_bytes(buffer, size);
    size += count;
  }
}

FileBytes map_file(int descriptor, std::size_t size) {
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) refuse_unreadable();
  return {{static_cast<const char*>(data), size},
          std::shared_ptr<void>(data, [size](void* at) { munmap(at, size); }),
          true};
}

FileBytes from_utf16(std::string_view bytes) {
  const Buffer text = Buffer::allocate(u8, 2 * std::ssize(bytes));
  auto* from = const_cast<char*>(bytes.data());
  auto* to = static_cast<char*>(text.data());
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("this system cannot decode UTF-16; save it as UTF-8");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) fail("it is not valid UTF-16");
  return first_bytes(text, text.size() - room);
}

}  // namespace

FileBytes load_bytes(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse_unreadable();
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(descriptor, "rb"), gzclose);
  if (!file) refuse_unreadable();
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  return !not_regular && size > 0 && gzdirect(file.get()) != 0 ? map_file(descriptor, size) : read_stream(file.get());
}

void release_pages(std::string_view mapped) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(mapped.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(mapped.data() - into_page), mapped.size() + into_page, MADV_DONTNEED);
}

FileBytes as_plain_text(FileBytes file) {
  constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
  if (file.bytes.starts_with("\xFF\xFE") || file.bytes.starts_with("\xFE\xFF")) file = from_utf16(file.bytes);
  if (file.bytes.starts_with(utf8_mark)) file.bytes.remove_prefix(utf8_mark.size());
  if (file.bytes.find('\n') != std::string_view::npos) return file;
  const Buffer text = Buffer::allocate(u8, std::ssize(file.bytes));
  std::ranges::replace_copy(file.bytes, static_cast<char*>(text.data()), '\r', '\n');
  return first_bytes(text, file.bytes.size());
}

}  // namespace tulle
