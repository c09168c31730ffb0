#include <unistd.h>

#include <algorithm>
#include <limits>

#include <tulle/tune.hpp>

#include "compiler/cli/commands.hpp"
#include "runtime/files/output_files.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::cli {
namespace {

/// Whether the format adds zeros to a file's entries. The file would lose them if a plan loaded it in another.
bool is_padded(const Format& format) {
  return !format.is_dense() && (!traits(format.levels().back().kind).has_coordinates || format.levels().back().n > 0);
}

std::vector<Declaration> declarations_for(const Kernel& kernel, const Arguments& operands,
                                          const std::vector<std::string>& kept) {
  std::vector<Declaration> declarations;
  for (const std::string& name : kept) {
    if (std::ranges::count(operands, name, &Argument::name) == 0) fail("--keep takes an operand, and {} is none", name);
  }
  for (const auto& [name, tensor] : operands) {
    if (std::ranges::count(kept, name) > 0 || is_padded(tensor.format()))
      declarations.emplace_back(name, tensor.format());
  }
  for (const Parameter& parameter : kernel.parameters()) {
    if (!parameter.is_read) declarations.emplace_back(parameter.name, parameter.format, parameter.type);
  }
  return declarations;
}

/// A terminal gets a running count. A log gets only the improvements.
void show_progress(int count, const Candidate& latest, const Candidate& best) {
  constexpr double microsecond = 1e-6;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (is_terminal) std::fputs("\r\033[K", stderr);
  if (latest.changes == best.changes) {
    fmt::print(stderr, "{:.2f} us {}\n", best.call_seconds / microsecond,
               best.changes.empty() ? "as given" : "with " + best.changes);
  }
  if (is_terminal) fmt::print(stderr, "tried {}", count);
}

}  // namespace

void tune(const Request& request, const TuneRequest& wanted, int threads) {
  const ContextScope scope({.threads = threads});
  const Kernel kernel = compile_request(request);
  require_every_operand(request, kernel);
  const Arguments operands = load_operands(request, kernel);
  TuneOptions options{.declarations = declarations_for(kernel, operands, wanted.kept),
                      .options = options_of(request),
                      .context = {.threads = threads},
                      .exhaustive = wanted.exhaustive,
                      .finite = wanted.finite};
  options.seconds =
      wanted.seconds.value_or(wanted.exhaustive ? std::numeric_limits<double>::infinity() : options.seconds);
  options.progress = [count = 0](const Candidate& latest, const Candidate& best) mutable {
    show_progress(++count, latest, best);
  };
  const Tuning tuning = tulle::tune(request.notation, operands, options);
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
  fmt::print("{}", to_string(tuning));
  OutputFiles files;
  if (!wanted.save.empty()) files.add(wanted.save, tuning.ranked.front().plan);
  files.commit();
}

}  // namespace tulle::cli
