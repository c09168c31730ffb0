# Shortens the test's build of Tulle, which is unoptimised and so spends its time in the standard headers.
function(precompile_headers)
  set(headers <algorithm> <complex> <filesystem> <functional> <map> <memory_resource> <ranges> <set> <fmt/format.h>
    <tulle/executable.hpp> <tulle/runtime.hpp>)
  target_precompile_headers(tulle_runtime_internals PRIVATE ${headers})
  target_precompile_headers(tulle_compiler_internals PRIVATE ${headers})
endfunction()
cmake_language(DEFER CALL precompile_headers)
