# This folder is also built alone, without LLVM, to be carried to a machine with a GPU.
find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp emulator/*.cpp)
if(TARGET random_programs)
  list(APPEND sources $<TARGET_OBJECTS:random_programs>)
else()
  file(GLOB generator CONFIGURE_DEPENDS ../random/generator/*.cpp)
  list(APPEND sources ${generator})
endif()
add_executable(cuda_tests ${sources} ../cases/cases_test.cpp)
target_compile_options(cuda_tests PRIVATE -O0)
tulle_compile_as_one_unit(cuda_tests)
target_compile_definitions(cuda_tests PRIVATE TULLE_TEST_TARGET=cuda TULLE_TEST_DATA="tests/data"
  TULLE_EMULATOR="tests/cuda/emulator")
target_link_libraries(cuda_tests PRIVATE tulle_compiler_internals GTest::gmock nlohmann_json::nlohmann_json)

if(NOT TULLE_BUILD_TESTS)
  return()
endif()
find_package(Python3 3.10 REQUIRED)
set(page ${PROJECT_SOURCE_DIR}/docs/cuda.md)
set(snippets ${PROJECT_SOURCE_DIR}/tests/docs/snippets.py)
add_custom_command(OUTPUT manual.cpp COMMAND Python3::Interpreter ${snippets} test ${page} manual.cpp DEPENDS ${snippets} ${page})
target_sources(cuda_tests PRIVATE manual.cpp)

find_program(TULLE_NVCC nvcc)
if(TULLE_NVCC)
  add_test(NAME cuda.emitted COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/emitted.sh
    $<TARGET_FILE:tulle> ${TULLE_NVCC} ${PROJECT_SOURCE_DIR} $<TARGET_FILE:tulle_runtime>)
endif()

function(add_cuda_tests name filter)
  add_test(NAME cuda.${name} COMMAND cuda_tests --gtest_filter=${filter} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cuda.${name} PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT} SKIP_RETURN_CODE 77)
endfunction()

# Loading NVRTC takes longer than most of these tests, so they share processes.
set(grouped "")
foreach(group RandomPrograms*/0 RandomPrograms*/1 Cases Mapping DeviceTensors)
  string(REGEX REPLACE "[*/]" "" name ${group})
  add_cuda_tests(${name} *${group}*)
  list(APPEND grouped *${group}*)
endforeach()
list(JOIN grouped : grouped)
add_cuda_tests(Others -${grouped})
