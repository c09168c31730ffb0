#include <gtest/gtest.h>

#include "tests/random/generator/trial.hpp"

namespace tulle::tests {
namespace {

constexpr int shards = 2;

class RandomPrograms : public testing::TestWithParam<int> {};

TEST_P(RandomPrograms, AgreeWithTheDenseEvaluator) { try_programs(GetParam(), shards, 60, {}, Target::cuda); }

INSTANTIATE_TEST_SUITE_P(Shard, RandomPrograms, testing::Range(0, shards));

}  // namespace
}  // namespace tulle::tests
