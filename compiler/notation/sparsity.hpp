// A guess, from the notation alone, at which tensors are sparse. It decides how fast a gradient is, never its values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/notation/algebra.hpp"

namespace tulle::notation {

class Sparsity {
 public:
  /// Takes the tensor to be sparse along all its dimensions. Others are dense until they are assigned.
  void declare(const std::string& tensor, int order);
  void assign(const Statement& statement);

  /// Whether storing `expr` is likely to take far less than its shape.
  bool is_sparse(const Expr& expr) const { return !sparse_indices(expr).empty(); }

 private:
  Names sparse_indices(const Expr& expr) const;

  std::map<std::string, std::vector<bool>> sparse_dimensions_;
};

}  // namespace tulle::notation
