find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each folder, from all its sources.
function(tulle_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock_main fmt::fmt nlohmann_json::nlohmann_json)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT})
endfunction()

find_package(Eigen3 REQUIRED NO_MODULE)
tulle_add_tests(runtime tulle::runtime Eigen3::Eigen)
target_compile_definitions(runtime_tests PRIVATE TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(jit tulle_jit)
tulle_add_tests(api tulle::compiler)
tulle_add_tests(cases tulle::compiler)
target_compile_definitions(cases_tests PRIVATE TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(cli tulle::runtime)
target_compile_definitions(cli_tests PRIVATE TULLE_PROGRAM="$<TARGET_FILE:tulle>")
add_dependencies(cli_tests tulle)
tulle_add_tests(compiler tulle_compiler_internals)
target_compile_definitions(compiler_tests PRIVATE TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(templates tulle_runtime_internals)

add_executable(native_templates_tests templates/templates_test.cpp)
target_include_directories(native_templates_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(native_templates_tests PRIVATE -O1 -march=native)
target_link_libraries(native_templates_tests PRIVATE tulle_runtime_internals GTest::gtest_main)
set_target_properties(native_templates_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME templates.native COMMAND native_templates_tests)

file(GLOB generator_sources CONFIGURE_DEPENDS random/generator/*.cpp)
add_library(random_programs OBJECT ${generator_sources})
target_include_directories(random_programs PRIVATE ${PROJECT_SOURCE_DIR})
# The dense evaluator visits every cell.
target_compile_options(random_programs PRIVATE -O1)
target_link_libraries(random_programs PUBLIC tulle::compiler GTest::gtest fmt::fmt)
tulle_add_tests(random random_programs)

# The emitted libraries take Tulle's runtime, and the sanitizers', from the test program.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(sanitized_compiler ${CMAKE_CXX_COMPILER} -std=c++20 -O0 -march=native -Wall -Wextra -Werror -shared -fPIC ${sanitizers}
  -I'${PROJECT_SOURCE_DIR}/runtime/include' -I'${PROJECT_SOURCE_DIR}/templates/include')
list(JOIN sanitized_compiler " " sanitized_compiler)
tulle_add_tests(emitted random_programs)
target_link_options(emitted_tests PRIVATE ${sanitizers})
target_compile_definitions(emitted_tests PRIVATE "TULLE_SANITIZED_COMPILER=\"${sanitized_compiler}\"")

add_subdirectory(docs)
