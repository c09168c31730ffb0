#include "compiler/tune/formats.hpp"

namespace tulle::tuning {

void FormatSpace::open(const std::string& name, OpenOperand operand, bool exhaustively) {
  if (exhaustively) {
    for (const Format& format : operand.every_format()) remaining_.emplace_back(name, format);
  }
  operands_.emplace(name, std::move(operand));
}

std::vector<Proposal> FormatSpace::around(const Proposal& best) const {
  std::vector<Proposal> proposals;
  for (const bool is_dense : {false, true}) {
    for (const auto& [name, operand] : operands_) {
      if (given(name).format().is_dense() != is_dense) continue;
      const Format current = best.formats.contains(name) ? best.formats.at(name) : given(name).format();
      for (const auto& [promise, format] : operand.alternatives(current)) {
        proposals.push_back(with_format({promise, best.formats}, name, format));
        if (!is_dense) proposals.push_back(with_format_for_all_alike(proposals.back(), name, format));
      }
    }
  }
  return proposals;
}

Proposal FormatSpace::take_remaining(const Proposal& best) {
  const auto [name, format] = remaining_.front();
  remaining_.pop_front();
  return with_format({Promise::other_format, best.formats}, name, format);
}

Proposal FormatSpace::with_format(Proposal proposal, const std::string& name, const Format& format) const {
  proposal.formats.erase(name);
  if (format != given(name).format()) proposal.formats.emplace(name, format);
  return proposal;
}

/// Operands that are merged suit each other only if they change together.
Proposal FormatSpace::with_format_for_all_alike(Proposal proposal, const std::string& name,
                                                const Format& format) const {
  for (const auto& [other, operand] : operands_) {
    if (other != name && given(other).format() == given(name).format() && given(other).shape() == given(name).shape()) {
      proposal = with_format(std::move(proposal), other, format.with_explicit_value({}));
    }
  }
  return proposal;
}

}  // namespace tulle::tuning
