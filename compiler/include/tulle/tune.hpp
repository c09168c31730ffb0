#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tulle/kernel.hpp>

namespace tulle {

/// One way to store the operands and run the program.
struct Candidate {
  std::string changes;  ///< From the operands as given and their default plan; empty if there are none.
  std::string plan;     ///< For `Options::plan`.
  double call_seconds = 0;
  double conversion_seconds = 0;  ///< Paid once, to put the operands in the plan's formats.
  /// The calls that save as much time as the conversion takes; empty if it is no faster than the baseline.
  std::optional<std::int64_t> calls_to_repay;
  std::string rejection;  ///< Why it was not timed; empty if it was.
};

struct TuneOptions {
  /// As for `compile`. An operand whose format is declared stays in it.
  std::vector<Declaration> declarations;
  /// As for `compile`. A plan here is the one to beat.
  Options options;
  Context context;
  /// No candidate is started after this long.
  double seconds = 10;
  /// Also tries each operand in every combination of level kinds, level orders and widths.
  bool exhaustive = false;
  /// A promise that no value is ever infinite or NaN, which allows formats that store other zeros than the operand.
  bool finite = false;
  /// Called for each candidate, once it is timed or rejected.
  std::function<void(const Candidate& latest, const Candidate& best)> progress;
};

struct Tuning {
  Kernel kernel;                  ///< Follows the fastest plan.
  Arguments arguments;            ///< Those given, with the operands in that plan's formats.
  Candidate baseline;             ///< The operands as given.
  std::vector<Candidate> ranked;  ///< The fastest first; the baseline is among them.
  std::vector<Candidate> rejected;
  bool is_complete = false;  ///< False if the time ran out.
};

/// Times the program in other formats and plans, likely winners first, and checks each one's results against the
/// baseline's. Results may be left out of `arguments`. No tensor is changed, and results keep their formats.
Tuning tune(std::string_view notation, const Arguments& arguments, const TuneOptions& options = {});

/// The ranked table.
std::string to_string(const Tuning& tuning);

}  // namespace tulle
