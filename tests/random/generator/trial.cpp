#include "tests/random/generator/trial.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <tulle/device.hpp>
#include <tulle/error.hpp>

#include "tests/random/generator/draw.hpp"
#include "tests/random/generator/evaluator.hpp"
#include "tests/support/cells.hpp"

namespace tulle::tests {
namespace {

struct Tally {
  int programs = 0;
  std::int64_t cells = 0;
  std::int64_t compared = 0;
};

int from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

class Mismatch : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

std::string text_of(Value value) { return fmt::format("({}, {})", value.real(), value.imag()); }

/// Indices that no tensor with a known shape fixes.
void add_open_extents(const ProgramModel& program, const Statement& statement, Options& options) {
  const TensorModel& result = program.tensors[statement.result.tensor];
  const Indices fixed =
      subscripts(statement.value) + (result.is_passed && result.format ? statement.result.indices : "");
  // Only the outermost reduction can bind an index that is no subscript.
  const Indices used = free_indices(statement.value) + statement.value.indices + statement.result.indices;
  for (const char index : without(used, fixed)) {
    const std::pair entry(std::string{index}, program.extents.at(index));
    if (std::ranges::count(options.extents, entry) == 0) options.extents.push_back(entry);
  }
}

class Trial {
 public:
  Trial(int seed, Target target, Tally& tally)
      : dice_(seed),
        program_(draw_program(dice_)),
        data_seed_(dice_.new_seed()),
        tally_(tally),
        options_{.target = target} {
    for (const Statement& statement : program_.statements) add_open_extents(program_, statement, options_);
    for (const TensorModel& model : program_.tensors) declarations_.emplace_back(model.name, model.format, model.type);
  }

  void run(const Compiler& compiler, const AheadOfTime& ahead_of_time) {
    stage_ = "drawing the tensors";
    const std::vector<Tensor> tensors = draw_tensors();
    expected_ = evaluate_densely(program_, tensors);
    stage_ = "compiling";
    const auto compiled = [&] {
      return compiler ? compiler(notation(program_), declarations_, options_)
                      : compile(notation(program_), declarations_, options_);
    };
    Kernel kernel = compiled();
    plan_ = kernel.explain(arguments(tensors));
    if (dice_.percent(20)) {
      stage_ = "reading the plan back";
      options_.plan = kernel.plan(arguments(tensors));
      kernel = compiled();
    }
    try {
      const Runner runner = ahead_of_time ? ahead_of_time(kernel, arguments(tensors)) : nullptr;
      for (const int threads : {1, 2, 7}) run_on(kernel, runner, threads);
    } catch (const Error& error) {
      const bool is_due = std::string_view(error.what()).find("by zero") != std::string_view::npos;
      if (!expected_.may_fail || !is_due) throw;
    }
  }

  std::string describe() const {
    std::string text = fmt::format("while {}\n  {}\n", stage_, notation(program_));
    for (const TensorModel& model : program_.tensors) {
      text += fmt::format("  {}{}: [{}] {} {}\n", model.name, model.is_passed ? "" : " (intermediate)",
                          fmt::join(model.shape, "x"), model.type ? to_string(*model.type) : "inferred",
                          model.format ? to_string(*model.format) : "inferred");
    }
    return text + plan_;
  }

 private:
  /// The same contents each time.
  std::vector<Tensor> draw_tensors() const {
    Dice dice(data_seed_);
    std::vector<Tensor> tensors;
    for (const TensorModel& model : program_.tensors) {
      tensors.push_back(model.is_passed && model.format ? draw_tensor(dice, model) : Tensor());
    }
    return tensors;
  }

  Arguments arguments(const std::vector<Tensor>& tensors) const {
    Arguments passed;
    for (std::size_t t = 0; t < tensors.size(); ++t) {
      if (program_.tensors[t].is_passed) passed.push_back({program_.tensors[t].name, tensors[t]});
    }
    return passed;
  }

  void run_on(const Kernel& kernel, const Runner& runner, int threads) {
    stage_ = fmt::format("running on {} threads", threads);
    std::vector<Tensor> tensors = draw_tensors();
    for (Tensor& tensor : tensors) {
      if (options_.target == Target::cuda && threads == 2 && tensor.has_storage()) tensor = to_device(tensor);
    }
    const Context context{.threads = threads, .min_chunk_work = 0};
    if (runner) {
      runner(arguments(tensors), context);
      return check(tensors);
    }
    Binding binding = kernel.bind(arguments(tensors), context);
    binding();
    check(tensors);
    const auto is_in_place = [](const TensorModel& model) { return model.is_input && model.is_written; };
    if (threads != 2 || std::ranges::any_of(program_.tensors, is_in_place)) return;
    stage_ = "running again";
    binding();
    check(tensors);
    stage_ = "updating the values";
    binding.update_values();
    check(tensors);
  }

  /// Inputs too, which must be as they were.
  void check(const std::vector<Tensor>& tensors) {
    for (std::size_t t = 0; t < tensors.size(); ++t) {
      const TensorModel& model = program_.tensors[t];
      if (!model.is_passed) continue;
      const Tensor tensor = is_on_device(tensors[t]) ? to_host(tensors[t]) : tensors[t];
      validate(tensor.storage());
      if (tensor.shape() != model.shape || tensor.type() != model.type.value_or(tensor.type()) ||
          (model.format && !std::ranges::equal(tensor.format().levels(), model.format->levels()))) {
        throw Mismatch(fmt::format("{} came back as [{}] {} {}", model.name, fmt::join(tensor.shape(), "x"),
                                   to_string(tensor.type()), to_string(tensor.format())));
      }
      check_cells(model, tensor, expected_.tensors[t].cells);
    }
  }

  void check_cells(const TensorModel& model, const Tensor& tensor, const std::vector<Cell>& expected) {
    const std::vector<Cell> actual = densify(tensor).cells;
    for (std::int64_t offset = 0; offset < std::ssize(actual); ++offset) {
      const Cell wanted = model.type ? expected[offset] : stored_as(expected[offset], tensor.type());
      tally_.cells += model.is_written ? 1 : 0;
      tally_.compared += model.is_written && wanted.certain ? 1 : 0;
      const bool is_dropped = wanted.presence == Presence::present && actual[offset].presence == Presence::absent;
      if (wanted.admits(actual[offset].value) && !is_dropped) continue;
      throw Mismatch(fmt::format("{}({}) is {}{}, and should be {} within {}", model.name,
                                 fmt::join(coordinates_of(offset, model.shape), ","), text_of(actual[offset].value),
                                 is_dropped ? " and not stored" : "", text_of(wanted.value), wanted.error));
    }
  }

  Dice dice_;
  ProgramModel program_;
  std::uint64_t data_seed_;
  Tally& tally_;
  std::vector<Declaration> declarations_;
  Options options_;
  Evaluation expected_;
  std::string stage_;
  std::string plan_;
};

}  // namespace

int try_programs(int shard, int shards, int usual_count, const AheadOfTime& ahead_of_time, Target target,
                 const Compiler& compiler) {
  const int first = from_environment("TULLE_FIRST_SEED", 0);
  const int count = from_environment("TULLE_SEEDS", usual_count);
  Tally tally;
  for (int seed = first + shard; seed < first + count; seed += shards, ++tally.programs) {
    // Flushed first, so that a crash leaves its seed behind.
    std::cout << seed << ' ' << std::flush;
    Trial trial(seed, target, tally);
    try {
      trial.run(compiler, ahead_of_time);
    } catch (const std::exception& error) {
      ADD_FAILURE() << "seed " << seed << ": " << error.what() << '\n' << trial.describe();
    }
  }
  std::cout << "\ncompared " << tally.compared << " of " << tally.cells << " result cells\n";
  // A few seeds that someone chose may well be ones whose answers are open.
  if ((first == 0 && count == usual_count) || tally.programs >= 100) {
    EXPECT_GT(tally.compared, tally.cells / 2) << "the evaluator leaves too much open";
  }
  return tally.programs;
}

}  // namespace tulle::tests
