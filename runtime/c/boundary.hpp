// Nothing unchecked comes in from C, and no exception goes out.
#pragma once

#include <span>
#include <string_view>

#include <tulle/emitted.hpp>

#include "runtime/support/fail.hpp"

namespace tulle::c {

template <class Action>
tulle_status guarded(const Action& action) noexcept try {
  action();
  return TULLE_OK;
} catch (...) {
  return emitted::record_failure();
}

template <class T>
T& required(T* pointer, std::string_view what) {
  if (pointer == nullptr) fail("{} is NULL", what);
  return *pointer;
}

inline std::string_view required_text(const char* text, std::string_view what) { return &required(text, what); }

template <class T>
std::span<T> required_array(T* first, int count, std::string_view what) {
  if (count < 0) fail("{} cannot have {} elements", what, count);
  return count == 0 ? std::span<T>() : std::span(&required(first, what), count);
}

/// Sets `*result` to what `make` returns, unless that throws.
template <class T, class Make>
tulle_status answer(T* result, const Make& make) noexcept {
  return guarded([&] {
    T& place = required(result, "the place for the result");
    place = make();
  });
}

/// The same, in a new handle.
template <class Handle, class Make>
tulle_status hand_out(Handle** handle, const Make& make) noexcept {
  return answer(handle, [&] { return new Handle{make()}; });
}

/// The same, in text that `tulle_text_free` frees.
template <class Make>
tulle_status hand_out_text(char** text, const Make& make) noexcept {
  return answer(text, [&] {
    const std::string made = make();
    char* const copy = new char[made.size() + 1]();
    made.copy(copy, made.size());
    return copy;
  });
}

/// The enumerator that a C constant stands for. Both list them in one order.
template <class Enum>
Enum enumerator(int number, Enum last, std::string_view what, int first = 0) {
  if (number < first || number > first + static_cast<int>(last)) fail("{} is no {}", number, what);
  return static_cast<Enum>(number - first);
}

}  // namespace tulle::c
