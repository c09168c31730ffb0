#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <tulle/error.hpp>
#include <tulle/tune.hpp>

#include "tests/random/generator/trial.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

constexpr double seconds_each = 0.5;

/// Follows another of the tuner's plans for each thread count.
Runner tuned_runner(const std::string& notation, const std::vector<Declaration>& types, const Tuning& tuning) {
  return [=](const Arguments& arguments, const Context& context) {
    const Candidate& candidate = tuning.ranked[context.threads % tuning.ranked.size()];
    const Kernel kernel = compile(notation, types, {.plan = candidate.plan});
    kernel(in_formats_of(kernel, arguments), context);
  };
}

TEST(TunedPrograms, AgreeWithTheDenseEvaluator) {
  int tuned = 0;
  const int programs = try_programs(0, 1, 16, [&](const Kernel& kernel, const Arguments& arguments) -> Runner {
    const std::string plan = kernel.plan(arguments);
    const std::string notation = nlohmann::json::parse(plan).at("program");
    std::vector<Declaration> types;
    for (const Parameter& parameter : kernel.parameters())
      types.emplace_back(parameter.name, std::nullopt, parameter.type);
    try {
      const Tuning tuning =
          tune(notation, arguments, {.declarations = types, .options = {.plan = plan}, .seconds = seconds_each});
      for (const Candidate& rejected : tuning.rejected) {
        EXPECT_THAT(rejected.rejection, testing::Not(testing::HasSubstr("internal error"))) << rejected.changes;
      }
      ++tuned;
      return tuned_runner(notation, types, tuning);
    } catch (const Error& error) {
      // A plan does not hold the extents that only the options state.
      if (std::string_view(error.what()).find("no tensor fixes the extent of") == std::string_view::npos) throw;
      return nullptr;
    }
  });
  EXPECT_GT(tuned, programs / 2) << "most programs should be tuned";
}

}  // namespace
}  // namespace tulle::tests
