# The target tulle_llvm, for the JIT and the extractor. Debian keeps each version in a folder of its own.
find_package(Clang REQUIRED CONFIG HINTS /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Tulle needs Clang 19 or later, and found ${LLVM_PACKAGE_VERSION} in ${Clang_DIR}. "
                      "Run scripts/install-dependencies or set Clang_DIR, then configure with --fresh.")
endif()

if(TULLE_BUILD_TESTS OR TULLE_BUILD_BENCHMARKS)
  find_program(TULLE_CLANG clang++ REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR} DOC "The second compiler of emitted sources")
endif()

add_library(tulle_llvm INTERFACE)
target_include_directories(tulle_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
# Linking through Debian's symbolic links would put their folder on the run path, and its libgomp is not GCC's.
foreach(library clang-cpp LLVM)
  get_target_property(location ${library} LOCATION)
  file(REAL_PATH ${location} location)
  target_link_libraries(tulle_llvm INTERFACE ${location})
endforeach()
