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

tulle_add_tests(jit tulle_jit)
