find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tulle ${sources})
tulle_compile_as_one_unit(tulle)
add_executable(tulle::cli ALIAS tulle)
target_link_libraries(tulle PRIVATE tulle_compiler_internals tulle_extract CLI11::CLI11 nlohmann_json::nlohmann_json)
# It only parses arguments, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS TULLE_VERSION="${PROJECT_VERSION}")
