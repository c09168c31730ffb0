set(TULLE_PEERS "" CACHE PATH "A prefix that holds any of MKL, GraphBLAS and Eigen")
set(TULLE_PEER_PYTHON "" CACHE FILEPATH "A Python with SciPy and PyTorch")

find_package(CLI11 REQUIRED)
find_path(MKL_INCLUDE mkl_spblas.h HINTS ${TULLE_PEERS}/include NO_CACHE)
find_path(EIGEN_INCLUDE Eigen/SparseCore HINTS ${TULLE_PEERS}/include PATH_SUFFIXES eigen3 NO_CACHE)
find_path(GRAPHBLAS_INCLUDE GraphBLAS.h HINTS ${TULLE_PEERS}/include PATH_SUFFIXES suitesparse NO_CACHE)

# What both programs need: inputs, timing, reports and the peers' kernels.
add_library(benchmark_parts OBJECT inputs.cpp measure.cpp memory.cpp report.cpp
  peers/dense_loops.cpp peers/sparse_loops.cpp peers/tensor_loops.cpp)
target_include_directories(benchmark_parts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(benchmark_parts PUBLIC tulle::compiler fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

add_executable(tulle-bench main.cpp rows.cpp sides.cpp variants.cpp peers/streaming_read.cpp peers/system_compiler.cpp)
target_link_libraries(tulle-bench PRIVATE benchmark_parts CLI11::CLI11)
add_executable(tulle-bench-applications applications/examples.cpp applications/iterations.cpp applications/loops.cpp
  applications/main.cpp applications/posing.cpp)
target_link_libraries(tulle-bench-applications PRIVATE benchmark_parts)

set_source_files_properties(main.cpp report.cpp applications/main.cpp applications/posing.cpp PROPERTIES
  COMPILE_OPTIONS -O0)
file(GLOB peer_sources peers/*.cpp)
set_source_files_properties(${peer_sources} applications/eigen.cpp applications/iterations.cpp applications/loops.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-DNDEBUG")
# GCC 12 warns of its own AVX-512 intrinsics (GCC bug 105593).
set_property(SOURCE peers/eigen.cpp applications/eigen.cpp APPEND PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
set_source_files_properties(peers/system_compiler.cpp PROPERTIES COMPILE_DEFINITIONS
  "TULLE_SYSTEM_COMPILER=\"${CMAKE_CXX_COMPILER}\";TULLE_TEMPLATES=\"${PROJECT_SOURCE_DIR}/templates/include\"")

# add_peer(name include-folder libraries...)
function(add_peer name include)
  message(STATUS "Benchmarking against ${name}")
  target_sources(tulle-bench PRIVATE peers/${name}.cpp)
  target_sources(tulle-bench-applications PRIVATE applications/${name}.cpp)
  if(NOT name STREQUAL eigen)  # Its solver needs none of its kernels, which are slow to compile.
    target_sources(tulle-bench-applications PRIVATE peers/${name}.cpp)
  endif()
  string(TOUPPER ${name} upper)
  set_property(SOURCE sides.cpp applications/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS TULLE_WITH_${upper})
  if(include)
    target_include_directories(benchmark_parts SYSTEM INTERFACE ${include})
  endif()
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} HINTS ${TULLE_PEERS}/lib REQUIRED NO_CACHE)
    target_link_libraries(benchmark_parts INTERFACE -Wl,--no-as-needed,${${library}_LIBRARY})
  endforeach()
endfunction()

if(MKL_INCLUDE)
  add_peer(mkl ${MKL_INCLUDE} mkl_intel_lp64 mkl_gnu_thread mkl_core)
endif()
if(EIGEN_INCLUDE)
  add_peer(eigen ${EIGEN_INCLUDE})
endif()
if(GRAPHBLAS_INCLUDE)
  add_peer(graphblas ${GRAPHBLAS_INCLUDE} graphblas)
endif()
if(TULLE_PEER_PYTHON)
  add_peer(python "")
  set(script $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,tulle-bench>,peers/python.py,applications/pytorch.py>)
  set_source_files_properties(peers/python.cpp PROPERTIES COMPILE_DEFINITIONS
    "TULLE_PEER_PYTHON=\"${TULLE_PEER_PYTHON}\";TULLE_PEER_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/${script}\"")
endif()

if(TULLE_PEERS)
  # The prefix has its own libgomp. Ours comes first, so that all sides share the runtime that Tulle's users get.
  file(REAL_PATH ${OpenMP_gomp_LIBRARY} gomp)
  cmake_path(GET gomp PARENT_PATH gomp_folder)
  target_link_options(benchmark_parts INTERFACE LINKER:-rpath,${gomp_folder}:${TULLE_PEERS}/lib)
endif()

if(TULLE_BUILD_TESTS)
  # These assert only that the results agree with the peers', and no time.
  add_test(NAME benchmarks.small COMMAND tulle-bench --seconds 0 first-* tiny-* 2:4-1)
  add_test(NAME benchmarks.tenfold COMMAND tulle-bench --seconds 0 --tenfold --inputs random-graph spmv)
  add_test(NAME benchmarks.real_inputs COMMAND tulle-bench --seconds 0 --real spmv spmm-32 sddmm-32)
  add_test(NAME benchmarks.every_kernel COMMAND tulle-bench --seconds 0 --tuning-seconds 0.5 --inputs nasa4704,umls)
  add_test(NAME benchmarks.applications COMMAND tulle-bench-applications 0 * random-*)
  add_test(NAME benchmarks.pruned_linear COMMAND tulle-bench-applications 0 * batch-3)
  set_tests_properties(benchmarks.applications benchmarks.pruned_linear PROPERTIES
    ENVIRONMENT "${TULLE_TEST_ENVIRONMENT};TULLE_DATA=")
  find_package(Python3 3.10 REQUIRED)
  add_test(NAME benchmarks.chart COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/chart_test.py)
  set_tests_properties(benchmarks.real_inputs benchmarks.every_kernel PROPERTIES
    SKIP_REGULAR_EXPRESSION "no row and input match")
endif()
