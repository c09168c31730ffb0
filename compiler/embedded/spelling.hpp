#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <tulle/expression.hpp>

namespace tulle::embedded {

/// An `Assignment` whose expressions live elsewhere.
struct AssignmentView {
  const Expression* result;
  std::string_view symbol;
  const Expression* value;
};

/// How a real number that multiplies or divides is spelled. As a tensor, a new value needs no new code.
enum class Factors : std::uint8_t { literals, tensors };

struct Spelling {
  std::string text;
  Arguments arguments;  ///< Without the intermediates.
};

Spelling spell(std::span<const AssignmentView> statements, Factors factors);

}  // namespace tulle::embedded
