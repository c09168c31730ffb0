add_library(fuzz_targets OBJECT compiler_targets.cpp fuzzer.cpp storage_targets.cpp targets.cpp)
target_link_libraries(fuzz_targets PUBLIC tulle_compiler_internals nlohmann_json::nlohmann_json)
tulle_compile_as_one_unit(fuzz_targets)
target_compile_options(fuzz_targets PRIVATE $<$<CONFIG:Release>:-O0>)

add_executable(fuzz_tests seeds_test.cpp)
target_link_libraries(fuzz_tests PRIVATE fuzz_targets GTest::gtest_main)
target_compile_definitions(fuzz_tests PRIVATE TULLE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
add_test(NAME fuzz.seeds COMMAND fuzz_tests)

# It needs Clang's libFuzzer, and so only scripts/fuzz builds it.
add_executable(fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
