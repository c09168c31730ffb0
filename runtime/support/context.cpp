#include <tulle/context.hpp>

#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

constinit const Context default_context;
constinit thread_local const Context* current = &default_context;

}  // namespace

ContextScope::ContextScope(const Context& context) : context_(context), outer_(current) {
  if (context.threads < 0) fail("the thread count is negative: {}", context.threads);
  if (context.threads == 0) context_.threads = outer_->threads;
  if (!context.pool) context_.pool = outer_->pool;
  if (!context.allocator) context_.allocator = outer_->allocator;
  if (context.stream == nullptr) context_.stream = outer_->stream;
  if (!context.device_allocator) context_.device_allocator = outer_->device_allocator;
  if (!context.device) context_.device = outer_->device;
  current = &context_;
}

ContextScope::~ContextScope() { current = outer_; }

const Context& current_context() { return *current; }

}  // namespace tulle
