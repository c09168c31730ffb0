#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/ir/stmt.hpp"
#include "compiler/plan/access.hpp"

namespace tulle::lower {

using SlotNumbers = std::map<const plan::Operand*, int>;

/// The task that every generated function takes.
ir::Expr task();
/// Its other parameter, as a pointer to this type.
ir::Expr result_pointer(Type type);

/// The buffers and extents of one step, each fetched from the task once, when first asked for.
class Arguments {
 public:
  Arguments(const SlotNumbers& slots, const plan::Operand& result) : slots_(slots), result_(result) {}

  /// Compiles the extent in as a constant.
  void fix(const plan::Index& index, std::int64_t extent) { fixed_[index.extent] = extent; }
  ir::Expr extent(const plan::Index& index);
  ir::Expr size(const plan::Variable& variable);
  /// Of a level as it is stored.
  ir::Expr level_size(const plan::Operand& operand, int level);
  ir::Expr positions(const plan::Operand& operand, int level);
  ir::Expr coordinates(const plan::Operand& operand, int level);
  ir::Expr coordinate_count(const plan::Operand& operand, int level);
  ir::Expr values(const plan::Operand& operand);
  /// Number 0 is that of the last sparse level.
  ir::Expr value_stride(const plan::Operand& operand, int number);

  /// `body`, after the declarations of all that has been asked for.
  ir::Block declared_before(ir::Block body) const;
  const std::vector<Executable::Source>& sources() const { return sources_; }

 private:
  using Source = Executable::Source;

  ir::Expr number_of(const Source& source);
  ir::Expr integer(const Source& source, const std::string& name);
  ir::Expr buffer(const plan::Operand& operand, const Source& source, const std::string& name, Type type,
                  const ir::Expr& stride = {});

  const SlotNumbers& slots_;
  const plan::Operand& result_;
  std::vector<Source> sources_;
  std::map<std::int64_t, ir::Expr> fetched_;
  std::map<int, std::int64_t> fixed_;
  ir::Expr result_values_;
  ir::Builder prologue_;
};

}  // namespace tulle::lower
