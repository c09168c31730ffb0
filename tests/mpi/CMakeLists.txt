set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(GTest REQUIRED)
find_package(Python3 REQUIRED)

# Open MPI must be told to run as root and on too few cores, to yield them when idle, and to keep to shared memory.
set(environment ${TULLE_TEST_ENVIRONMENT} OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo)

# add_mpi_test(name ranks target [argument...])
function(add_mpi_test name ranks target)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS mpi ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

function(add_mpi_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE tulle::mpi)
endfunction()

add_mpi_program(mpi_tests mpi_test.cpp random_test.cpp)
tulle_compile_as_one_unit(mpi_tests)
target_include_directories(mpi_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mpi_tests PRIVATE GTest::gmock random_programs)
foreach(ranks 1 2 5)
  add_mpi_test(mpi.on_${ranks}_ranks ${ranks} mpi_tests --gtest_filter=-RandomPrograms.*)
endforeach()
add_mpi_test(mpi.random_programs 3 mpi_tests --gtest_filter=RandomPrograms.*)

add_mpi_program(stencil_solver ${PROJECT_SOURCE_DIR}/examples/mpi/stencil_solver.cpp)
add_mpi_test(examples.stencil_solver 3 stencil_solver 12)

set(snippets ${PROJECT_SOURCE_DIR}/tests/docs/snippets.py)
set(page ${PROJECT_SOURCE_DIR}/docs/mpi.md)
add_custom_command(OUTPUT mpi.cpp COMMAND Python3::Interpreter ${snippets} program ${page} mpi.cpp
  DEPENDS ${snippets} ${page})
add_mpi_program(mpi_snippets mpi.cpp)
add_mpi_test(docs.mpi.cpp 2 mpi_snippets)
add_test(NAME docs.mpi.quotes COMMAND Python3::Interpreter ${snippets} quotes ${page} ${PROJECT_SOURCE_DIR}/examples/mpi)

if(TULLE_BUILD_BENCHMARKS)
  # It checks its results, and that MPI carries the bytes that `explain` and the partition predict. It asserts no time.
  add_mpi_test(benchmarks.mpi 3 tulle-bench-mpi 10 0.001)
endif()

if(TULLE_INSTALL)
  add_test(NAME mpi.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${MPIEXEC_EXECUTABLE})
  set_tests_properties(mpi.installed PROPERTIES LABELS mpi ENVIRONMENT "${environment};CXX=${CMAKE_CXX_COMPILER}")
endif()
