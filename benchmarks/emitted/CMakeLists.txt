add_executable(tulle-bench-emitted main.cpp kernels.cpp ../inputs.cpp ../measure.cpp)
target_include_directories(tulle-bench-emitted PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tulle-bench-emitted PRIVATE tulle::compiler fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(tulle-bench-emitted PRIVATE TULLE_SYSTEM_COMPILER="${CMAKE_CXX_COMPILER_ID}")
set_source_files_properties(main.cpp kernels.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(tulle-bench-emitted PROPERTIES EXPORT_COMPILE_COMMANDS ON)

# tulle_add_kernels would build with the project's compiler alone.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp)
add_custom_command(OUTPUT extracted.cpp
  COMMAND tulle extract ${source} -p ${CMAKE_BINARY_DIR} --out .
  DEPENDS tulle ${source}
  VERBATIM)
set(SYSTEM_compiler ${CMAKE_CXX_COMPILER})
set(CLANG_compiler ${TULLE_CLANG})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND CLANG_compiler -mno-gather -mno-scatter)
endif()
foreach(kind SYSTEM CLANG)
  set(library ${CMAKE_CURRENT_BINARY_DIR}/${kind}_kernels.so)
  add_custom_command(OUTPUT ${library}
    COMMAND ${${kind}_compiler} -std=c++20 -O3 -march=native -shared -fPIC -I${PROJECT_SOURCE_DIR}
      -I${PROJECT_SOURCE_DIR}/runtime/include -I${PROJECT_SOURCE_DIR}/templates/include
      ${source} extracted.cpp $<TARGET_FILE:tulle_runtime> -o ${library}
    DEPENDS tulle_runtime ${source} ${CMAKE_CURRENT_BINARY_DIR}/extracted.cpp
    VERBATIM)
  target_sources(tulle-bench-emitted PRIVATE ${library})
  target_compile_definitions(tulle-bench-emitted PRIVATE TULLE_${kind}_KERNELS="${library}")
endforeach()

if(TULLE_BUILD_TESTS)
  # This asserts only that the three results agree, and no time.
  add_test(NAME benchmarks.emitted COMMAND tulle-bench-emitted 0 tridiagonal-10)
  set_tests_properties(benchmarks.emitted PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT})
endif()
