find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tulle_runtime ${sources})
add_library(tulle::runtime ALIAS tulle_runtime)
target_compile_features(tulle_runtime PUBLIC cxx_std_20)
target_include_directories(tulle_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tulle_runtime
  PUBLIC tulle_templates
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ZLIB::ZLIB)
# The passes of `pack` are simple loops that GCC vectorises only at this level.
set_source_files_properties(
  pack/cells.cpp pack/collect_blocks.cpp pack/fill_buckets.cpp pack/keys.cpp pack/sort_buckets.cpp
  storage/unpack.cpp values/arrays.cpp values/indices.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
