#include "benchmarks/sides.hpp"

#include <array>
#include <fstream>
#include <memory>

#include <tulle/tulle.hpp>

#include "benchmarks/peers/peers.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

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

Side tulle_side(const Row& row, Problem& problem, const std::filesystem::path& scratch) {
  if (row.call == Call::embedded) return embedded_spmv(problem);
  if (row.call == Call::read) {
    problem.file = scratch / "matrix.mtx";
    write(problem.file, problem.operands[0]);
    const Tensor out = problem.result.clone();
    return make_side("Tulle", [out, file = problem.file] { out.replace(read(file).storage()); }, out);
  }
  const Kernel kernel = compile(row.notation);
  const Arguments arguments = arguments_for(kernel, problem);
  if (row.call == Call::bound) return bound_call(kernel, arguments);
  problem.work = Work::compile;
  problem.file = scratch / "kernel.cpp";
  std::ofstream(problem.file) << compile(row.notation).source(arguments);
  return first_call("Tulle", row, arguments, row.call == Call::cold ? CacheOutcome::miss : CacheOutcome::disk);
}

}  // namespace

Sides gather_sides(const Row& row, Problem& problem, const std::filesystem::path& scratch) {
  Sides sides = {tulle_side(row, problem, scratch)};
  if (row.call == Call::from_disk) {
    sides.push_back(first_call("cold", row, arguments_for(compile(row.notation), problem), CacheOutcome::miss));
  } else {
    for (const auto add_peer : peers) add_peer(problem, sides);
  }
  // The cost of a call is measured against a library's. Eigen's loop is inlined, and makes no call.
  if (row.family == Family::tiny) std::erase_if(sides, [](const Side& side) { return side.name == "Eigen"; });
  return sides;
}

}  // namespace tulle::benchmarks
