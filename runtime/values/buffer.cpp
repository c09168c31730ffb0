#include <tulle/buffer.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include <tulle/context.hpp>

#include "runtime/support/fail.hpp"
#include "runtime/support/memory.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/buffer_pool.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

constexpr std::size_t vector_alignment = 64;
constexpr std::size_t min_slack_buffer = 16 << 10;
constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
/// Below this, rounding up to whole huge pages would waste too much.
constexpr std::size_t min_huge_page_buffer = 2 * huge_page_bytes;

std::shared_ptr<void> from_heap(std::size_t used) {
  void* data = nullptr;
  // A small buffer has no slack, so that sanitizers see a read just past its end.
  if (used < min_slack_buffer) {
    if (posix_memalign(&data, vector_alignment, used) != 0) throw std::bad_alloc();
    return {data, std::free};
  }
  // Aligned here, since glibc cannot use a freed aligned block for the next, and so keeps growing its heap.
  const std::size_t alignment = used >= min_huge_page_buffer ? huge_page_bytes : vector_alignment;
  const std::size_t bytes = (used + alignment - 1) / alignment * alignment;
  std::size_t space = bytes + alignment;
  data = std::malloc(space);
  if (data == nullptr) throw std::bad_alloc();
  std::shared_ptr<void> block(data, std::free);
  std::align(alignment, bytes, data, space);
  if (alignment == huge_page_bytes) madvise(data, bytes, MADV_HUGEPAGE);
  return {std::move(block), data};
}

std::shared_ptr<void> from_host(const std::shared_ptr<std::pmr::memory_resource>& allocator, std::size_t bytes) {
  return {allocator->allocate(bytes, vector_alignment),
          [allocator, bytes](void* data) { allocator->deallocate(data, bytes, vector_alignment); }};
}

}  // namespace

Buffer::Buffer(Type type, void* data, std::int64_t size, std::int64_t stride, std::shared_ptr<const void> owner,
               bool writable)
    : type_(type), writable_(writable), data_(data), size_(size), stride_(stride), owner_(std::move(owner)) {
  if (size < 0) fail("a buffer cannot have {} elements", size);
  if (size > 0 && data == nullptr) fail("a buffer of {} elements has a null address", size);
}

Buffer Buffer::allocate(Type type, std::int64_t size) {
  constexpr double gigabyte = 1e9;
  static const std::size_t memory_bytes = usable_memory();
  const std::size_t element = size_of(type);
  const double gigabytes = static_cast<double>(size) * static_cast<double>(element) / gigabyte;
  if (size < 0) fail("a buffer cannot have {} elements", size);
  if (static_cast<std::size_t>(size) > memory_bytes / element) {
    fail("{} elements of {} ({:.1f} GB) cannot fit in memory ({:.1f} GB)", size, to_string(type), gigabytes,
         static_cast<double>(memory_bytes) / gigabyte);
  }
  if (std::optional<Buffer> reused = BufferPool::reuse(type, size)) return *reused;
  const std::size_t bytes = std::max<std::size_t>(size * element, 1);
  const auto& allocator = current_context().allocator;
  try {
    std::shared_ptr<void> memory = allocator ? from_host(allocator, bytes) : from_heap(bytes);
    void* const data = memory.get();
    Buffer buffer(type, data, size, 1, std::move(memory));
    BufferPool::remember(buffer);
    return buffer;
  } catch (const std::bad_alloc&) {
    fail("out of memory for {} elements of {} ({:.1f} GB)", size, to_string(type), gigabytes);
  }
}

Buffer Buffer::filled(const Scalar& value, std::int64_t size) {
  Buffer result = allocate(value.type(), size);
  copy_elements(Buffer(value.type(), const_cast<void*>(value.data()), size, 0), result);
  return result;
}

Scalar Buffer::operator[](std::int64_t index) const {
  if (index < 0 || index >= size_) fail("index {} is out of range for a buffer of {} elements", index, size_);
  return {type_, address_of(*this, index)};
}

std::int64_t Buffer::integer(std::int64_t index) const {
  if (!is_integer(type_)) fail("a buffer of {} holds no integers", to_string(type_));
  if (index < 0 || index >= size_) fail("index {} is out of range for a buffer of {} elements", index, size_);
  return Indices(*this)[index];
}

Buffer Buffer::slice(std::int64_t first, std::int64_t size, std::int64_t step) const {
  if (is_on_device_) return on_device(false).slice(first, size, step).on_device();
  if (size == 0) return {type_, data_, 0, stride_ * step, owner_, writable_};
  const std::int64_t last = first + ((size - 1) * step);
  if (std::min(first, last) < 0 || std::max(first, last) >= size_) {
    fail("elements {} to {} are out of range for a buffer of {}", first, last, size_);
  }
  return {type_, address_of(*this, first), size, stride_ * step, owner_, writable_};
}

Buffer Buffer::copy_as(Type type) const {
  Buffer result = allocate(type, size_);
  copy_elements(*this, result);
  return result;
}

void Buffer::refuse_host_access() {
  fail("the tensor is on a CUDA device; to_host gives a copy that the CPU can read");
}

void Buffer::check_span(Type type, bool for_writing) const {
  if (type != type_) fail("the buffer holds {}, not {}", to_string(type_), to_string(type));
  if (stride_ != 1 && size_ > 1) fail("the buffer has a stride of {}, and so is not a span", stride_);
  if (for_writing && !writable_) fail("the buffer is read-only; ask for a span of const elements");
}

}  // namespace tulle
