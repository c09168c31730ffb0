find_package(ZLIB REQUIRED)

# Emitted code is built from these headers, and runs only on a runtime that has the same.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/include/*.hpp)
foreach(name emitted executable shape_rules)
  list(APPEND headers ${CMAKE_CURRENT_SOURCE_DIR}/include/tulle/${name}.hpp)
endforeach()
set(script ${PROJECT_SOURCE_DIR}/cmake/fingerprint.cmake)
add_custom_command(OUTPUT fingerprint.cpp
  COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DVERSION=${PROJECT_VERSION} -DOUTPUT=fingerprint.cpp -P ${script}
  DEPENDS ${headers} ${script}
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tulle_runtime_internals STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/fingerprint.cpp)
target_include_directories(tulle_runtime_internals PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(tulle_runtime_internals
  PUBLIC tulle_templates fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})
# The passes of `pack` are simple loops that GCC vectorises only at this level.
set_source_files_properties(
  pack/cells.cpp pack/collect_blocks.cpp pack/fill_buckets.cpp pack/keys.cpp pack/sort_buckets.cpp
  storage/unpack.cpp values/arrays.cpp values/indices.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

tulle_add_public_library(runtime tulle_runtime_internals)
# The compiler's headers too: a source that includes <tulle/tulle.hpp> builds against the runtime once it is extracted.
foreach(folder runtime templates compiler)
  target_include_directories(tulle_runtime INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
target_compile_features(tulle_runtime INTERFACE cxx_std_20)
