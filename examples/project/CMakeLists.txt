# A project of its own that uses Tulle. Configure it with -DCMAKE_PREFIX_PATH=<where Tulle is installed>, or with
# -DTULLE_URL=<Tulle's git repository>.
cmake_minimum_required(VERSION 3.25)
project(roads LANGUAGES C CXX)

if(TULLE_URL)
  include(FetchContent)
  FetchContent_Declare(tulle GIT_REPOSITORY ${TULLE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tulle)
else()
  find_package(tulle 0.1 REQUIRED COMPONENTS runtime compiler)
endif()

# Compiles its kernel when it runs.
add_executable(spmv_jit spmv.cpp)
target_link_libraries(spmv_jit PRIVATE tulle::compiler)

# The same source, with no LLVM.
add_executable(spmv_extracted spmv.cpp)
tulle_add_kernels(spmv_extracted SOURCES spmv.cpp)

# A C program, with the kernels that a manifest lists.
add_executable(spmv_listed spmv.c)
tulle_add_kernels(spmv_listed MANIFEST kernels.json)
