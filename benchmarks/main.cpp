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

/// Returns whether every result was right.
bool run_row(const Row& row, const std::vector<Input>& inputs, const Settings& settings,
             const std::filesystem::path& scratch, RowResult& result) {
  bool right = true;
  fmt::print("{}  {}\n", row.name, row.notation);
  for (const Input& input : inputs) {
    if (input.family != row.family || !matches(settings.inputs, input.name)) continue;
    if (settings.only_real && !input.is_real && row.family == Family::matrices) continue;
    try {
      std::optional<Problem> problem = row.pose(input.load());
      if (!problem) continue;
      result.inputs.push_back(
          {input.name, input.is_real, measure(gather_sides(row, *problem, scratch), settings.seconds)});
      print_input(result.inputs.back());
    } catch (const Error& error) {
      fmt::print("  {:<27} FAILED: {}\n", input.name, error.what());
      right = false;
    }
  }
  return right;
}

int run(const Settings& settings) {
  // The rows that time compiling empty the cache, which must not be the user's.
  const tests::ScratchFolder scratch;
  setenv("TULLE_CACHE_DIR", scratch.path().c_str(), 1);
  const std::vector<Input> inputs = list_inputs(settings.data);
  std::vector<RowResult> results;
  bool right = true;
  for (const Row& row : list_rows()) {
    if (!matches(settings.rows, row.name)) continue;
    right &= run_row(row, inputs, settings, scratch.path(), results.emplace_back(row.name, row.goal));
  }
  std::erase_if(results, [](const RowResult& row) { return row.inputs.empty(); });
  if (results.empty() && right) fail("no row and input match; --help lists the rows");
  fmt::print("\nThe fastest peer's time over Tulle's, as a geometric mean:\n");
  for (const RowResult& row : results) print_summary(row);
  if (!settings.json.empty()) write_json(settings.json, results);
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
  app.add_option("-i,--inputs", settings.inputs, "Names or shell patterns of inputs")->delimiter(',');
  app.add_flag("--real", settings.only_real, "Leave out the large generated matrices");
  app.add_option("--data", settings.data, "A folder with matrices/ and tensors/")->envname("TULLE_DATA");
  app.add_option("-s,--seconds", settings.seconds, "The time for each row and input")->capture_default_str();
  app.add_option("--json", settings.json, "Write every time and ratio to this file");
  CLI11_PARSE(app, count, words);
  pin_threads(words);
  return run(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
