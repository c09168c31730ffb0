#include <array>
#include <new>

#include "runtime/c/boundary.hpp"

namespace {

/// Fixed, so that recording a failure cannot fail.
thread_local std::array<char, 4096> last_error;

tulle_status record(tulle_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

}  // namespace

tulle_status tulle::emitted::record_failure() noexcept try { throw; } catch (const tulle::InternalError& error) {
  return record(TULLE_INTERNAL_ERROR, error.what());
} catch (const std::bad_alloc&) {
  return record(TULLE_ERROR, "out of memory");
} catch (const std::exception& error) {
  return record(TULLE_ERROR, error.what());
} catch (...) {
  return record(TULLE_ERROR, "one of the host's functions threw an exception");
}

const char* tulle_last_error() { return last_error.data(); }

void tulle_text_free(char* text) { delete[] text; }
