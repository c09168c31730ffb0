// Random programs that are planned as if their small operands were large, and for any width of vector. That brings in
// the techniques for long fibers and large arrays, at sizes that the dense evaluator can check.
#include <algorithm>

#include <gtest/gtest.h>
#include <tulle/error.hpp>

#include "compiler/api/build.hpp"
#include "compiler/plan/explain.hpp"
#include "compiler/plan/saved_plan.hpp"
#include "tests/random/generator/dice.hpp"
#include "tests/random/generator/trial.hpp"

namespace tulle::tests {
namespace {

/// Takes any extent of 2 or more past those that code may treat as exact.
constexpr double growth = 1000;

void inflate(api::CallKey& key, const ShapeRules& rules, Dice dice) {
  plan::Profile& profile = key.profile;
  std::vector<bool> grows;
  for (double& extent : profile.extents) {
    grows.push_back(extent >= 2 && dice.percent(extent < 16 ? 75 : 40));
    if (grows.back()) extent *= growth;
  }
  for (int tensor = 0; tensor < std::ssize(profile.counts); ++tensor) {
    const double fiber_growth = dice.pick({8.0, 8.0, growth});
    double factor = 1;
    for (int number = 0; number < std::ssize(profile.counts[tensor]); ++number) {
      const Level& level = key.signature[tensor].layout->format.level(number);
      const auto subscript = std::ranges::find_if(rules.subscripts, [&](const ShapeRules::Subscript& each) {
        return each.tensor == tensor && each.dimension == level.expression.dimension;
      });
      if (grows[subscript->index] && level.expression.kind != LevelExpression::Kind::mod)
        factor *= traits(level.kind).full || number == 0 ? growth : fiber_growth;
      profile.counts[tensor][number] *= factor;
      if (!profile.is_measured) continue;
      if (dice.percent(70)) profile.localities[tensor].scattered.push_back(number);
      if (dice.percent(70)) profile.localities[tensor].in_runs.push_back(number);
      if (dice.percent(70)) profile.localities[tensor].twinned.push_back(number);
    }
  }
  profile.vector_bytes = dice.pick({16, 32, 64});
  profile.intersects_vectors = dice.percent(50);
}

class MisledKernel final : public Kernel::State {
 public:
  explicit MisledKernel(api::Recipe recipe) : recipe_(std::move(recipe)) {}

  const Interface& interface() const override { return recipe_; }
  std::vector<bool> outputs() const override { return recipe_.outputs(recipe_.number({})); }

  Code find(Tensors tensors, std::span<const std::int64_t> extents) override {
    Code code = api::build(recipe_, inflated(recipe_.key(tensors, extents)));
    code.operands = tensors_at(code.executable->inputs, tensors);
    return code;
  }

  std::string explain(const Arguments& arguments) const override {
    return plan::explain(recipe_.program, plan_for(arguments));
  }
  std::string plan(const Arguments& arguments) const override {
    return plan::save_plan(recipe_.program, plan_for(arguments));
  }
  std::string source(const Arguments& /*arguments*/) const override { throw Error("a trial asks for no source"); }
  std::vector<SourceFile> emit(std::string_view /*name*/, const Arguments& /*arguments*/) const override {
    throw Error("a trial emits nothing");
  }

 private:
  api::CallKey inflated(api::CallKey key) const {
    inflate(key, recipe_.rules, Dice(recipe_.rules.notation.size()));
    return key;
  }
  plan::Plan plan_for(const Arguments& arguments) const { return recipe_.plan_for(inflated(recipe_.key(arguments))); }

  api::Recipe recipe_;
};

constexpr int shards = 2;

class MisledPrograms : public testing::TestWithParam<int> {};

TEST_P(MisledPrograms, AgreeWithTheDenseEvaluator) {
  try_programs(GetParam(), shards, 300, {}, Target::cpu,
               [](const auto&... request) { return Kernel(std::make_shared<MisledKernel>(api::Recipe(request...))); });
}

INSTANTIATE_TEST_SUITE_P(Shard, MisledPrograms, testing::Range(0, shards));

}  // namespace
}  // namespace tulle::tests
