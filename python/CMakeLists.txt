find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# One file with no run path, so that it takes OpenMP and the C++ library from where its interpreter does.
file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
tulle_compile_as_one_unit(_core)
target_link_libraries(_core PRIVATE tulle_compiler_internals)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(_core PRIVATE TULLE_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tulle)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)
if(SKBUILD)
  install(TARGETS _core DESTINATION tulle)
  return()
endif()

# With the sources linked in beside the module, this folder of the build serves as PYTHONPATH.
file(GLOB package RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS tulle/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tulle)
foreach(file IN LISTS package)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()

if(TULLE_BUILD_TESTS)
  file(GLOB tests CONFIGURE_DEPENDS tests/*_test.py)
  foreach(file IN LISTS tests)
    cmake_path(GET file STEM name)
    add_test(NAME python.${name} COMMAND Python::Interpreter -m pytest ${file} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python.${name} PROPERTIES
      ENVIRONMENT "${TULLE_TEST_ENVIRONMENT};PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}")
  endforeach()
endif()
