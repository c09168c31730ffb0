#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tulle/shape_rules.hpp>

#include "compiler/notation/syntax.hpp"

namespace tulle::notation {

struct TensorUse {
  std::string name;
  int order = 0;
  bool is_read = false;  ///< Before any statement writes it.
  bool is_written = false;
};

/// Checked statements, with every reduction explicit. It knows nothing of formats or types.
struct Program {
  std::vector<Statement> statements;
  std::vector<TensorUse> tensors;  ///< In order of appearance; `rules` numbers them alike.
  ShapeRules rules;

  /// Throws if the program has no such tensor.
  int tensor_number(std::string_view name) const;
};

Program read_program(std::string_view text);

std::string to_string(const Program& program);

}  // namespace tulle::notation
