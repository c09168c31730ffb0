#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "compiler/tune/operand.hpp"

namespace tulle::tuning {

/// Proposes other formats for the operands. Each proposal leaves the schedule to the planner.
class FormatSpace {
 public:
  void open(const std::string& name, OpenOperand operand, bool exhaustively);
  const OpenOperand& operand(const std::string& name) const { return operands_.at(name); }

  /// Those for sparse operands come first.
  std::vector<Proposal> around(const Proposal& best) const;

  /// The exhaustive mode's formats are each proposed once, beside whatever is best for the other operands by then.
  bool has_remaining() const { return !remaining_.empty(); }
  Proposal take_remaining(const Proposal& best);

 private:
  Proposal with_format(Proposal proposal, const std::string& name, const Format& format) const;
  Proposal with_format_for_all_alike(Proposal proposal, const std::string& name, const Format& format) const;
  const Tensor& given(const std::string& name) const { return operand(name).tensor(); }

  std::map<std::string, OpenOperand> operands_;
  std::deque<std::pair<std::string, Format>> remaining_;
};

}  // namespace tulle::tuning
