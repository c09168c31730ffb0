add_library(tulle_extract STATIC)
target_link_libraries(tulle_extract PUBLIC tulle_compiler_internals)
if(NOT TULLE_WITH_LLVM)
  target_sources(tulle_extract PRIVATE without_llvm.cpp)
  return()
endif()

target_sources(tulle_extract PRIVATE calls.cpp constants.cpp extract.cpp)
tulle_compile_as_one_unit(tulle_extract)
target_link_libraries(tulle_extract PRIVATE tulle_llvm)
# The users' sources include Clang's own headers, such as <stddef.h>.
target_compile_definitions(tulle_extract PRIVATE TULLE_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
# The time goes into parsing, and Clang's headers are slow to optimise.
target_compile_options(tulle_extract PRIVATE -O0)
