add_library(tulle_jit STATIC disk_cache.cpp host.cpp memory_cache.cpp nvrtc.cpp)
target_include_directories(tulle_jit PUBLIC ${PROJECT_SOURCE_DIR}/compiler/include)
target_link_libraries(tulle_jit PUBLIC tulle_runtime_internals)

set(templates ${PROJECT_SOURCE_DIR}/templates/include)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${templates}/*.hpp)
# The list is a dependency too, since a header may be removed, or be added with an old date.
file(CONFIGURE OUTPUT headers.txt CONTENT "${headers}")
add_custom_command(OUTPUT headers.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${templates} -DOUTPUT=headers.cpp -P ${embed}
  DEPENDS ${headers} ${embed} ${CMAKE_CURRENT_BINARY_DIR}/headers.txt
  VERBATIM)
target_sources(tulle_jit PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)

if(NOT TULLE_WITH_LLVM)
  target_sources(tulle_jit PRIVATE without_llvm.cpp)
  return()
endif()

target_sources(tulle_jit PRIVATE clang.cpp cpu.cpp helpers.cpp linker.cpp)
target_link_libraries(tulle_jit PRIVATE tulle_llvm)
# These two only call into LLVM, whose headers are slow to optimise and make GCC see faults that are not there.
set_source_files_properties(clang.cpp linker.cpp PROPERTIES COMPILE_OPTIONS -O0)
