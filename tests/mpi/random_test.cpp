// The random programs that are one statement, under random splits, against the dense evaluator.
#include <algorithm>
#include <array>
#include <random>

#include <gtest/gtest.h>
#include <tulle/mpi.hpp>

#include "tests/random/generator/trial.hpp"

namespace tulle::tests {
namespace {

/// Every rank draws the same numbers.
mpi::Split draw_split(const Tensor& tensor, std::minstd_rand& random) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (tensor.order() == 0 || random() % 5 == 0) return mpi::replicated;
  mpi::Split split{random() % 2 == 0 ? 0 : static_cast<int>(random() % tensor.order())};
  if (random() % 3 == 0) return split;
  const std::int64_t extent = tensor.extent(split.dimension);
  const bool is_even = random() % 2 == 0;
  split.bounds = {0, extent};
  for (int rank = 1; rank < ranks; ++rank) {
    split.bounds.push_back(is_even ? extent * rank / ranks : random() % (extent + 1));
  }
  std::ranges::sort(split.bounds);
  return split;
}

/// Cutting blocks changes which cells are stored, and packing adds up duplicates that share an explicit value.
bool can_be_cut_anywhere(const Format& format) {
  const auto is_plain = [&](const Level& level) {
    return level.expression.kind == LevelExpression::Kind::dimension && level.kind != LevelKind::ragged &&
           level.n == 0 && (level.unique || !format.explicit_value());
  };
  return format.is_dense() ||
         (std::ranges::all_of(format.levels(), is_plain) && !traits(format.levels().back().kind).full);
}

mpi::Distributed spread_at_random(const Tensor& tensor, std::minstd_rand& random) {
  if (!tensor.has_storage()) return {};
  const mpi::Distributed whole = mpi::replicate(MPI_COMM_WORLD, tensor.clone());
  return can_be_cut_anywhere(tensor.format()) ? mpi::redistribute(whole, draw_split(tensor, random)) : whole;
}

bool is_a_documented_limit(std::string_view message) {
  return std::ranges::any_of(std::array{"one statement", "no tensor fixes", "ragged", "diagonal of the split"},
                             [&](const char* limit) { return message.find(limit) != std::string_view::npos; });
}

TEST(RandomPrograms, AgreeUnderRandomSplits) {
  int distributed_runs = 0;
  const AheadOfTime over_ranks = [&](const Kernel& kernel, const Arguments& like) -> Runner {
    const std::string explanation = kernel.explain(like);
    const std::string program = explanation.substr(0, explanation.find("\n\n"));
    if (std::ranges::count_if(kernel.parameters(), &Parameter::is_written) > 1) return kernel;
    return [=, &distributed_runs](const Arguments& arguments, const Context& context) {
      std::minstd_rand random(std::hash<std::string>()(program) + context.threads);  // The same on every rank.
      mpi::Arguments spread;
      for (const auto& [name, tensor] : arguments) spread.push_back({name, spread_at_random(tensor, random)});
      try {
        mpi::compile(MPI_COMM_WORLD, program)(spread);
      } catch (const Error& error) {
        if (!is_a_documented_limit(error.what())) throw;
        return kernel(arguments);
      }
      ++distributed_runs;
      const std::string& name = kernel.parameters().front().name;
      const mpi::Distributed& result = std::ranges::find(spread, name, &mpi::Argument::name)->tensor;
      const Tensor whole = result.split().is_replicated() ? result.local() : mpi::gather(result);
      std::ranges::find(arguments, name, &Argument::name)->tensor.replace(whole.storage());
    };
  };
  const int programs = try_programs(0, 1, 16, over_ranks);
  EXPECT_GT(distributed_runs, 3 * programs / 2) << "each program runs three times, and most should be distributed";
}

}  // namespace
}  // namespace tulle::tests
