// The random programs that are one statement, under random splits, against the dense evaluator.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>
#include <tulle/mpi.hpp>

#include "tests/random/generator/trial.hpp"

namespace tulle::tests {
namespace {

/// Every rank draws the same numbers.
mpi::Split draw_split(const Tensor& tensor, int ranks, std::minstd_rand& random) {
  if (tensor.order() == 0 || random() % 5 == 0) return mpi::replicated;
  mpi::Split split{random() % 2 == 0 ? 0 : static_cast<int>(random() % tensor.order())};
  if (random() % 3 == 0) return split;
  const std::int64_t extent = tensor.extent(split.dimension);
  const bool is_even = random() % 2 == 0;
  split.bounds = {0, extent};
  for (int rank = 1; rank < ranks; ++rank)
    split.bounds.push_back(is_even ? extent * rank / ranks : random() % (extent + 1));
  std::ranges::sort(split.bounds);
  return split;
}

/// Cutting a block, a group or a diagonal changes which cells are stored, and with that the evaluator's answer.
bool can_be_cut_anywhere(const Argument& argument) {
  if (!argument.tensor.has_storage()) return true;
  const std::span<const Level> levels = argument.tensor.format().levels();
  const auto is_plain = [](const Level& level) {
    return level.expression.kind == LevelExpression::Kind::dimension && level.kind != LevelKind::ragged && level.n == 0;
  };
  return argument.tensor.format().is_dense() ||
         (std::ranges::all_of(levels, is_plain) && !traits(levels.back().kind).full);
}

TEST(RandomPrograms, AgreeUnderRandomSplits) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int distributed = 0;
  const AheadOfTime over_ranks = [&](const Kernel& kernel, const Arguments& like) -> Runner {
    const std::string explanation = kernel.explain(like);
    const std::string statement = explanation.substr(0, explanation.find("\n\n"));
    const std::string result = kernel.parameters().front().name;
    if (std::ranges::count_if(kernel.parameters(), &Parameter::is_written) > 1) return kernel;
    return [=, &distributed](const Arguments& arguments, const Context& context) {
      std::minstd_rand random(std::hash<std::string>()(statement) + context.threads);
      mpi::Arguments spread;
      for (const auto& [name, tensor] : arguments) {
        spread.push_back({name, {}});
        if (!tensor.has_storage()) continue;
        spread.back().tensor = mpi::replicate(MPI_COMM_WORLD, tensor.clone());
        if (can_be_cut_anywhere({name, tensor}))
          spread.back().tensor = mpi::redistribute(spread.back().tensor, draw_split(tensor, ranks, random));
      }
      try {
        mpi::compile(MPI_COMM_WORLD, statement)(spread, {.threads = 1});
      } catch (const Error& error) {
        for (const char* limit : {"one statement", "no tensor fixes", "ragged", "diagonal of the split"}) {
          if (std::string_view(error.what()).find(limit) != std::string_view::npos) return kernel(arguments);
        }
        throw;
      }
      ++distributed;
      const auto& computed = *std::ranges::find(spread, result, &mpi::Argument::name);
      const Tensor whole =
          computed.tensor.split().is_replicated() ? computed.tensor.local() : mpi::gather(computed.tensor);
      std::ranges::find(arguments, result, &Argument::name)->tensor.replace(whole.storage());
    };
  };
  const Tally tally = try_programs(0, 1, 20, over_ranks);
  EXPECT_GT(distributed, tally.programs);
}

}  // namespace
}  // namespace tulle::tests
