#include <tulle/scalar.hpp>

#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// Holds every real number of every type exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

std::complex<Exact> exactly(const Scalar& value) {
  if (is_signed_integer(value.type())) return static_cast<Exact>(value.as<std::int64_t>());
  if (is_integer(value.type())) return static_cast<Exact>(value.as<std::uint64_t>());
  return value.as<std::complex<double>>();
}

bool same_number(Exact a, Exact b) { return a == b || (std::isnan(a) && std::isnan(b)); }

template <class T>
std::optional<Scalar> parse_as(std::string_view text) {
  const std::optional<T> number = parse_number<T>(trim(text));
  return number ? std::optional<Scalar>(*number) : std::nullopt;
}

std::optional<Scalar> parse_complex(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (!text.starts_with('(') || !text.ends_with(')') || comma == std::string_view::npos) return std::nullopt;
  const auto real = parse_as<double>(text.substr(1, comma - 1));
  const auto imaginary = parse_as<double>(text.substr(comma + 1, text.size() - comma - 2));
  if (!real || !imaginary) return std::nullopt;
  return std::complex<double>(*real, *imaginary);
}

}  // namespace

Scalar::Scalar(Type type, const void* bytes) : type_(type) { std::memcpy(bytes_.data(), bytes, size_of(type)); }

Scalar Scalar::parse(std::string_view text) {
  text = trim(text);
  if (text == "true" || text == "false") return text == "true";
  if (text == "-0") return -0.0;
  for (const auto parser : {parse_as<std::int64_t>, parse_as<std::uint64_t>, parse_as<double>, parse_complex}) {
    if (const std::optional<Scalar> value = parser(text)) return *value;
  }
  fail("'{}' is not a number", text);
}

Scalar Scalar::cast(Type type) const {
  if (type == type_) return *this;
  Scalar result;
  result.type_ = type;
  convert_elements(Buffer(type_, const_cast<void*>(data()), 1), Buffer(type, result.bytes_.data(), 1));
  return result;
}

bool Scalar::fits(Type type) const {
  if (!is_real(type) && !is_complex(type)) return same_as(cast(type));
  const std::complex<Exact> before = exactly(*this);
  const std::complex<Exact> after = exactly(cast(type));
  const auto stays_finite = [](Exact from, Exact to) { return std::isfinite(from) == std::isfinite(to); };
  return stays_finite(before.real(), after.real()) &&
         (is_complex(type) ? stays_finite(before.imag(), after.imag()) : before.imag() == 0);
}

bool Scalar::same_as(const Scalar& other) const {
  if (type_ == other.type_ && bytes_ == other.bytes_) return true;
  const std::complex<Exact> a = exactly(*this);
  const std::complex<Exact> b = exactly(other);
  return same_number(a.real(), b.real()) && same_number(a.imag(), b.imag());
}

std::string to_string(const Scalar& value) {
  if (value.type() == boolean) return value.as<bool>() ? "true" : "false";
  if (is_signed_integer(value.type())) return fmt::to_string(value.as<std::int64_t>());
  if (is_integer(value.type())) return fmt::to_string(value.as<std::uint64_t>());
  const auto number = value.as<std::complex<double>>();
  return is_real(value.type()) ? fmt::to_string(number.real()) : fmt::format("({}, {})", number.real(), number.imag());
}

}  // namespace tulle
