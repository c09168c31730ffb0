#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include <CLI/CLI.hpp>

#include "benchmarks/report.hpp"
#include "benchmarks/sides.hpp"
#include "runtime/support/fail.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tulle::benchmarks {
namespace {

struct Settings {
  std::vector<std::string> rows = {"*"};
  std::vector<std::string> inputs = {"*"};
  std::filesystem::path data;
  std::filesystem::path json;
  double seconds = 0.7;
  bool only_real = false;
  bool tenfold = false;
  int scale = 1;
  Arena arena;
};

bool matches(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; });
}

/// OpenMP reads its settings before `main`, so they take a fresh start.
void pin_threads(char** words) {
  if (std::getenv("OMP_PROC_BIND") != nullptr) return;
  setenv("OMP_PROC_BIND", "true", 1);
  execv("/proc/self/exe", words);
  fail("cannot restart with pinned threads; set OMP_PROC_BIND=true");
}

bool suits(const Input& input, const Row& row, const Settings& settings) {
  if (input.family != row.family || !matches(settings.inputs, input.name)) return false;
  if (settings.only_real && !input.is_real && row.family == Family::matrices) return false;
  const bool is_tuned = row.call == Call::tuned_values || row.call == Call::tuned_pattern;
  return !is_tuned || input.is_pattern() == (row.call == Call::tuned_pattern);
}

/// Clears `right` unless every result is.
RowResult run_row(const Row& row, const std::vector<Input>& inputs, const Settings& settings, bool& right) {
  RowResult result{row.name, row.goal};
  fmt::print("{}  {}\n", row.name, row.notation);
  for (const Input& input : inputs) {
    try {
      if (!suits(input, row, settings)) continue;
      std::optional<Problem> problem = row.pose(input.load());
      if (!problem) continue;
      const Contest contest = gather_sides(row, *problem, settings.arena);
      const std::vector<Timing> timings = measure(contest.sides, problem->result.type(), settings.seconds);
      print_input(result.inputs.emplace_back(input.name, input.is_real, timings, contest.memory, contest.tuned));
    } catch (const Error& error) {
      fmt::print("  {:<27} FAILED: {}\n", input.name, error.what());
      right = false;
    }
  }
  return result;
}

std::vector<RowResult> run_rows(const std::vector<Input>& inputs, const Settings& settings, bool& right) {
  std::vector<RowResult> results;
  for (const Row& row : list_rows()) {
    if (matches(settings.rows, row.name)) results.push_back(run_row(row, inputs, settings, right));
  }
  std::erase_if(results, [](const RowResult& row) { return row.inputs.empty(); });
  if (results.empty() && right) fail("no row and input match; --help lists the rows");
  return results;
}

int run(Settings settings) {
  // The rows that time compiling empty the cache, which must not be the user's.
  const tests::ScratchFolder scratch;
  setenv("TULLE_CACHE_DIR", scratch.path().c_str(), 1);
  settings.arena.scratch = scratch.path();
  settings.arena.has_peers = !settings.tenfold;
  bool right = true;
  const std::vector<RowResult> results =
      run_rows(settings.tenfold ? list_scaled_inputs(settings.scale) : list_inputs(settings.data), settings, right);
  std::vector<RowResult> tenfold;
  if (settings.tenfold) {
    tenfold = run_rows(list_scaled_inputs(10 * settings.scale), settings, right);
    fmt::print("\nFrom each input to one with ten times the entries:\n");
    for (const RowResult& large : tenfold) {
      const auto small = std::ranges::find(results, large.name, &RowResult::name);
      if (small != results.end()) print_growth(*small, large);
    }
  } else {
    fmt::print("\nThe fastest peer's time over Tulle's, as a geometric mean:\n");
    for (const RowResult& row : results) print_summary(row);
  }
  if (!settings.json.empty()) write_json(settings.json, results, tenfold);
  return right ? 0 : 1;
}

}  // namespace
}  // namespace tulle::benchmarks

int main(int count, char** words) try {
  using namespace tulle::benchmarks;
  Settings settings;
  CLI::App app("Times Tulle beside other libraries, and checks that the results agree.");
  std::string names;
  for (const Row& row : list_rows()) names += " " + row.name;
  app.add_option("ROW", settings.rows, "Names or shell patterns among:" + names);
  app.add_option("-i,--inputs", settings.inputs, "Names or shell patterns of inputs")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--real", settings.only_real, "Leave out the large generated matrices");
  app.add_option("--data", settings.data, "A folder with matrices/ and tensors/")->envname("TULLE_DATA");
  app.add_option("-s,--seconds", settings.seconds, "The time for each row and input")->capture_default_str();
  app.add_option("--tuning-seconds", settings.arena.tuning_seconds, "The tuner's time for each input")
      ->capture_default_str();
  app.add_flag("--tenfold", settings.tenfold, "Time Tulle alone on generated inputs of two sizes")->excludes("--real");
  app.add_option("--scale", settings.scale, "Multiplies both sizes of --tenfold")
      ->check(CLI::Range(1, 20))
      ->needs("--tenfold");
  app.add_option("--json", settings.json, "Write every time and ratio to this file");
  CLI11_PARSE(app, count, words);
  pin_threads(words);
  return run(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
