# The only part of Tulle that sees LLVM. Debian keeps each version in a folder of its own.
find_package(Clang REQUIRED CONFIG HINTS /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Tulle needs Clang 19 or later, and found ${LLVM_PACKAGE_VERSION} in ${Clang_DIR}. "
                      "Run scripts/install-dependencies or set Clang_DIR, then configure with --fresh.")
endif()

set(templates ${PROJECT_SOURCE_DIR}/templates/include)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${templates}/*.hpp)
# The list is a dependency too, since a header may be removed, or be added with an old date.
file(CONFIGURE OUTPUT headers.txt CONTENT "${headers}")
add_custom_command(OUTPUT headers.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${templates} -DOUTPUT=headers.cpp -P ${embed}
  DEPENDS ${headers} ${embed} ${CMAKE_CURRENT_BINARY_DIR}/headers.txt
  VERBATIM)

add_library(tulle_jit clang.cpp disk_cache.cpp helpers.cpp jit.cpp linker.cpp ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)
target_include_directories(tulle_jit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/compiler/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tulle_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_link_libraries(tulle_jit PUBLIC tulle::runtime PRIVATE fmt::fmt)
# Linking through Debian's symbolic links would put their folder on the run path, and its libgomp is not GCC's.
foreach(library clang-cpp LLVM)
  get_target_property(location ${library} LOCATION)
  file(REAL_PATH ${location} location)
  target_link_libraries(tulle_jit PRIVATE ${location})
endforeach()
# These two only call into LLVM, whose headers are slow to optimise and make GCC see faults that are not there.
set_source_files_properties(clang.cpp linker.cpp PROPERTIES COMPILE_OPTIONS -O0)
