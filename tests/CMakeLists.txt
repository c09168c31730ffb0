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
tulle_add_tests(random tulle::compiler)
# The dense evaluator visits every cell.
target_compile_options(random_tests PRIVATE -O1)

add_subdirectory(docs)
