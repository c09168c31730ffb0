find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each folder, from all its sources.
function(tulle_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${folder}_tests PRIVATE -O0)
  tulle_compile_as_one_unit(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock_main fmt::fmt nlohmann_json::nlohmann_json)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT})
endfunction()

set(emitted_includes "-I'${PROJECT_SOURCE_DIR}/runtime/include' -I'${PROJECT_SOURCE_DIR}/templates/include'")

find_package(Eigen3 REQUIRED NO_MODULE)
tulle_add_tests(runtime tulle::runtime Eigen3::Eigen)
target_compile_definitions(runtime_tests PRIVATE TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(jit tulle_jit)
tulle_add_tests(api tulle::compiler)
tulle_add_tests(cases tulle::compiler)
target_compile_definitions(cases_tests PRIVATE TULLE_TEST_TARGET=cpu TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(cli tulle::runtime)
target_compile_definitions(cli_tests PRIVATE TULLE_PROGRAM="$<TARGET_FILE:tulle>" TULLE_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(cli_tests tulle)
tulle_add_tests(compiler tulle_compiler_internals)
target_compile_definitions(compiler_tests PRIVATE TULLE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
tulle_add_tests(faults tulle_compiler_internals)
target_compile_definitions(faults_tests PRIVATE "TULLE_COMPILE_EMITTED=\"'${CMAKE_CXX_COMPILER}' ${emitted_includes}\"")
tulle_add_tests(templates tulle_runtime_internals)

add_executable(native_templates_tests templates/sets_test.cpp templates/vectors_test.cpp)
target_compile_options(native_templates_tests PRIVATE -O1 -march=native)
target_link_libraries(native_templates_tests PRIVATE tulle_templates GTest::gtest_main)
set_target_properties(native_templates_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME templates.native COMMAND native_templates_tests)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME templates.other_processors
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/templates/other_processors.sh ${TULLE_CLANG} ${PROJECT_SOURCE_DIR})
endif()

file(GLOB generator_sources CONFIGURE_DEPENDS random/generator/*.cpp)
add_library(random_programs OBJECT ${generator_sources})
target_include_directories(random_programs PRIVATE ${PROJECT_SOURCE_DIR})
# The dense evaluator visits every cell.
target_compile_options(random_programs PRIVATE -O1)
tulle_compile_as_one_unit(random_programs)
target_link_libraries(random_programs PUBLIC tulle::compiler GTest::gtest fmt::fmt)
tulle_add_tests(random random_programs)
tulle_add_tests(misled tulle_compiler_internals)
target_sources(misled_tests PRIVATE $<TARGET_OBJECTS:random_programs>)
add_subdirectory(cuda)

# The emitted libraries take Tulle's runtime, and the sanitizers', from the test program.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
list(JOIN sanitizers " " sanitizer_flags)
tulle_add_tests(emitted random_programs)
target_link_options(emitted_tests PRIVATE ${sanitizers})
target_compile_definitions(emitted_tests PRIVATE TULLE_COMPILER="${CMAKE_CXX_COMPILER}" TULLE_CLANG="${TULLE_CLANG}"
  "TULLE_SANITIZERS=\"${sanitizer_flags}\""
  "TULLE_FLAGS=\"-march=native -Wall -Wextra -Werror ${emitted_includes}\"")

# In this order too, `compile` must be the compiler's.
tulle_add_tests(hosts tulle::runtime tulle::compiler)
add_library(plugin MODULE hosts/plugin.c)
target_link_libraries(plugin PRIVATE tulle::compiler)
add_executable(plugin_host hosts/plugin_host.c)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME hosts.dlopen COMMAND plugin_host $<TARGET_FILE:plugin>)
set_tests_properties(hosts.dlopen PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT} TIMEOUT 120)

# Three sets of emitted kernels in one program, which has no compiler. Two are in a static library.
add_library(shipped STATIC offline/shipped/requests.cpp)
target_include_directories(shipped PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(shipped PRIVATE -O0)
tulle_add_kernels(shipped SOURCES offline/shipped/requests.cpp)
tulle_add_kernels(shipped MANIFEST offline/shipped/planned.json)
tulle_add_tests(offline shipped)
tulle_add_kernels(offline_tests MANIFEST offline/kernels.json)

tulle_add_tests(package)
target_compile_definitions(package_tests PRIVATE
  TULLE_SOURCE="${PROJECT_SOURCE_DIR}" TULLE_BUILD="${PROJECT_BINARY_DIR}" TULLE_COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(package_tests tulle tulle_compiler)

add_subdirectory(fuzz)
add_subdirectory(docs)
