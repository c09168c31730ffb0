#include "benchmarks/sides.hpp"

#include <array>
#include <fstream>
#include <memory>

#include <tulle/tulle.hpp>
#include <tulle/tune.hpp>

#include "benchmarks/peers/peers.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

/// Larger than the last-level cache that one core can use, which may be far less than the processor reports.
constexpr double beyond_cache_bytes = 32 << 20;

constexpr std::array peers = {
    add_dense_loops, add_sparse_loops, add_tensor_loops, add_system_compiler,
#ifdef TULLE_WITH_MKL
    add_mkl,
#endif
#ifdef TULLE_WITH_EIGEN
    add_eigen,
#endif
#ifdef TULLE_WITH_GRAPHBLAS
    add_graphblas,
#endif
#ifdef TULLE_WITH_PYTHON
    add_python,
#endif
};

/// The result comes last.
Arguments arguments_for(const Kernel& kernel, const Problem& problem) {
  Arguments arguments;
  for (const Parameter& parameter : kernel.parameters()) {
    if (parameter.is_read) arguments.push_back({parameter.name, problem.operands.at(arguments.size())});
  }
  arguments.push_back({kernel.outputs().back(), problem.result.clone()});
  return arguments;
}

Side bound_call(const Kernel& kernel, const Arguments& arguments) {
  const auto binding = std::make_shared<Binding>(kernel.bind(arguments));
  return make_side("Tulle", [binding] { (*binding)(); }, arguments.back().tensor);
}

Contest bound_contest(const Kernel& kernel, const Arguments& arguments, const Problem& problem) {
  std::vector<Tensor> operands;
  for (const Argument& operand : std::span(arguments).first(arguments.size() - 1)) operands.push_back(operand.tensor);
  const Memory memory = measure_memory(operands, [&] {
    Arguments fresh = arguments;
    fresh.back().tensor = problem.result.clone();
    kernel(fresh);
    return fresh.back().tensor;
  });
  Contest contest{{bound_call(kernel, arguments)}, memory};
  const bool is_bound_by_memory = problem.work == Work::spmv || problem.work == Work::spmv_transposed ||
                                  (problem.work == Work::bsr_product && problem.width() == 1);
  if (is_bound_by_memory && memory.data_bytes > beyond_cache_bytes) {
    operands.push_back(arguments.back().tensor);
    contest.sides.push_back(streaming_read(buffers_of(operands)));
  }
  return contest;
}

Contest tuned_contest(const Row& row, const Arguments& arguments, const Problem& problem, double seconds) {
  const Tuning tuning = tune(row.notation, arguments, {.seconds = seconds, .finite = true});
  Contest contest = bound_contest(tuning.kernel, tuning.arguments, problem);
  contest.tuned = tuning.ranked.front().changes;
  return contest;
}

Contest variant_contest(const Row& row, const Problem& problem) {
  Problem own = problem;
  row.variant->adapt(own.operands, problem.result);
  own.result = row.variant->expect(problem.result);
  const Kernel kernel = compile(row.notation);
  return bound_contest(kernel, arguments_for(kernel, own), own);
}

/// A batch has a result and dense operands for each member, so the calls that stand for it get their own too.
Side textbook_side(const Variant& variant, Problem problem) {
  const Kernel kernel = compile(variant.textbook_notation);
  Sides calls;
  while (std::ssize(calls) < variant.textbook_calls) {
    for (Tensor& operand : problem.operands) {
      if (!calls.empty() && operand.format().is_dense()) operand = operand.clone();
    }
    calls.push_back(bound_call(kernel, arguments_for(kernel, problem)));
  }
  const auto call = [calls] {
    for (const Side& side : calls) side.time(1);
  };
  const auto result = [expect = variant.expect, textbook = calls.front().result] { return expect(textbook()); };
  return calls.size() == 1 ? Side{"textbook", calls.front().time, result}
                           : make_exporting_side("textbook", call, result);
}

Side embedded_spmv(const Problem& problem) {
  const Tensor y = problem.result.clone();
  const auto call = [y, A = problem.operands[0], x = problem.operands[1], i = Index(), j = Index()] {
    y(i) = A(i, j) * x(j);
  };
  return make_side("Tulle", call, y);
}

/// From the text to code that is ready to run.
Side first_call(std::string name, const Row& row, const Arguments& arguments, CacheOutcome outcome) {
  const auto call = [=] {
    if (outcome == CacheOutcome::miss) clear_cache();
    const CacheOutcome found = compile(row.notation).bind(arguments).cache_outcome();
    if (found != outcome) fail("the cache answered '{}', and not '{}'", to_string(found), to_string(outcome));
  };
  compile(row.notation).bind(arguments);
  return make_side(std::move(name), call, Tensor());
}

Contest reading_contest(Problem& problem, const std::filesystem::path& scratch) {
  problem.file = scratch / "matrix.mtx";
  write(problem.file, problem.operands[0]);
  const Tensor out = problem.result.clone();
  return {{make_side(
              "Tulle", [out, file = problem.file] { out.replace(read(file).storage()); }, out)},
          measure_memory({}, [&] { return read(problem.file); })};
}

Contest without_peers(const Row& row, Problem& problem, const Arena& arena) {
  if (row.variant) return variant_contest(row, problem);
  if (row.call == Call::embedded) return {{embedded_spmv(problem)}};
  if (row.call == Call::read) return reading_contest(problem, arena.scratch);
  if (row.call == Call::tuned_pattern) problem.operands[0] = with_ones(problem.operands[0]);
  const Kernel kernel = compile(row.notation);
  const Arguments arguments = arguments_for(kernel, problem);
  if (row.call == Call::bound) return bound_contest(kernel, arguments, problem);
  if (row.call == Call::tuned_values || row.call == Call::tuned_pattern) {
    return tuned_contest(row, arguments, problem, arena.tuning_seconds);
  }
  problem.work = Work::compile;
  problem.file = arena.scratch / "kernel.cpp";
  std::ofstream(problem.file) << compile(row.notation).source(arguments);
  return {{first_call("Tulle", row, arguments, row.call == Call::cold ? CacheOutcome::miss : CacheOutcome::disk)}};
}

}  // namespace

Contest gather_sides(const Row& row, Problem& problem, const Arena& arena) {
  Contest contest = without_peers(row, problem, arena);
  if (!arena.has_peers) return contest;
  Sides& sides = contest.sides;
  if (row.variant) {
    sides.push_back(textbook_side(*row.variant, problem));
  } else if (row.call == Call::from_disk) {
    sides.push_back(first_call("cold", row, arguments_for(compile(row.notation), problem), CacheOutcome::miss));
  } else {
    for (const auto add_peer : peers) add_peer(problem, sides);
  }
  // The cost of a call is measured against a library's. Eigen's loop is inlined, and makes no call.
  if (row.family == Family::tiny) std::erase_if(sides, [](const Side& side) { return side.name == "Eigen"; });
  return contest;
}

}  // namespace tulle::benchmarks
