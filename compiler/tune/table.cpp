#include <map>

#include <fmt/core.h>
#include <tulle/tune.hpp>

namespace tulle {
namespace {

std::string duration(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.2f} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string repayment(const Candidate& candidate) {
  if (candidate.conversion_seconds == 0) return "-";
  return candidate.calls_to_repay ? std::to_string(*candidate.calls_to_repay) : "never";
}

}  // namespace

std::string to_string(const Tuning& tuning) {
  constexpr std::string_view row = "{:>4}  {:>10}  {:>7}  {:>10}  {:>14}  {}\n";
  std::string text = fmt::format(row, "rank", "call", "speedup", "conversion", "calls to repay", "changes");
  int rank = 0;
  for (const Candidate& candidate : tuning.ranked) {
    text += fmt::format(row, ++rank, duration(candidate.call_seconds),
                        fmt::format("{:.2f}", tuning.baseline.call_seconds / candidate.call_seconds),
                        candidate.conversion_seconds == 0 ? "-" : duration(candidate.conversion_seconds),
                        repayment(candidate), candidate.changes.empty() ? "none" : candidate.changes);
  }
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const Candidate& candidate : tuning.rejected) by_reason[candidate.rejection].push_back(candidate.changes);
  for (const auto& [reason, changes] : by_reason) {
    const std::string others = changes.size() > 1 ? fmt::format(" and {} more", changes.size() - 1) : "";
    text += fmt::format("rejected '{}'{}: {}\n", changes.front(), others, reason);
  }
  if (!tuning.is_complete) text += "the time ran out before every candidate was tried\n";
  return text;
}

}  // namespace tulle
