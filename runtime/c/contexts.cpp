#include <new>

#include "runtime/c/boundary.hpp"
#include "runtime/c/handles.hpp"

using namespace tulle;
using namespace tulle::c;

namespace {

class HostPool final : public ThreadPool {
 public:
  explicit HostPool(const tulle_host& host) : host_(host) {}

  int size() const override { return host_.threads; }
  void run(int workers, void (*work)(void*, int), void* closure) override {
    host_.run(host_.state, workers, work, closure);
  }

 private:
  tulle_host host_;
};

class HostAllocator final : public std::pmr::memory_resource {
 public:
  explicit HostAllocator(const tulle_host& host) : host_(host) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const memory = host_.allocate(host_.state, bytes, alignment);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t /*alignment*/) override {
    host_.deallocate(host_.state, memory, bytes);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  tulle_host host_;
};

Context context_from(const tulle_host& host) {
  if (host.threads < 0) fail("the thread count is negative: {}", host.threads);
  if (host.run != nullptr && host.threads == 0) fail("the host has a pool, but does not say how many threads");
  if ((host.allocate == nullptr) != (host.deallocate == nullptr)) {
    fail("the host must have both allocate and deallocate, or neither");
  }
  Context context{.threads = host.threads};
  if (host.run != nullptr) context.pool = std::make_shared<HostPool>(host);
  if (host.allocate != nullptr) context.allocator = std::make_shared<HostAllocator>(host);
  return context;
}

}  // namespace

tulle_status tulle_context_create(const tulle_host* host, tulle_context** context) {
  return hand_out(context, [&] { return context_from(required(host, "the host")); });
}

void tulle_context_free(tulle_context* context) { delete context; }
