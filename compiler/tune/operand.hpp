#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <tulle/tensor.hpp>

#include "compiler/tune/proposal.hpp"

namespace tulle::tuning {

/// An operand whose format is open: which formats to try, and whether each can stand in for its own.
class OpenOperand {
 public:
  /// Unless `zeros_are_free`, a format must store exactly the tensor's entries.
  OpenOperand(Tensor tensor, bool zeros_are_free);

  /// Formats to try next, where `current` is the best so far.
  std::vector<std::pair<Promise, Format>> alternatives(const Format& current) const;
  std::vector<Format> every_format() const;

  /// Throws, before anything large is built, if the format would waste memory or does not fit.
  void check_footprint(const Format& format) const;
  /// Throws if the converted tensor could give other values than this one.
  void check_entries(const Tensor& converted) const;

  const Tensor& tensor() const { return tensor_; }

 private:
  void list_layouts();
  std::vector<int> coordinate_widths(const Format& layout) const;
  std::vector<int> position_widths(const Format& layout) const;
  std::vector<Format> with_values(const Format& layout) const;
  Format compact(const Format& layout) const;

  Tensor tensor_;
  bool zeros_are_free_;
  bool is_array_;    ///< It is dense, and stays so.
  Entries entries_;  ///< Distinct and sorted; none for an array.
  std::optional<Scalar> uniform_value_;
  std::vector<std::pair<Promise, Format>> layouts_;
};

}  // namespace tulle::tuning
