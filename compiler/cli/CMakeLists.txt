find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tulle ${sources})
target_include_directories(tulle PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tulle PRIVATE tulle::compiler CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# It only parses arguments, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS TULLE_VERSION="${PROJECT_VERSION}")
