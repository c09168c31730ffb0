#include <cstdlib>

#include "benchmarks/peers/peers.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {

void add_system_compiler(const Problem& problem, Sides& sides) {
  if (problem.work != Work::compile) return;
  const std::string command =
      fmt::format("'{0}' -std=c++20 -O3 -march=native -shared -fPIC -w -I'{1}' '{2}' -o '{2}.so'",
                  TULLE_SYSTEM_COMPILER, TULLE_TEMPLATES, problem.file.string());
  const auto call = [command] {
    if (std::system(command.c_str()) != 0) fail("this failed: {}", command);
  };
  sides.push_back(make_side("c++", call, Tensor()));
}

}  // namespace tulle::benchmarks
