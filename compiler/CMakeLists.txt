add_subdirectory(jit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  notation/*.cpp plan/*.cpp ir/*.cpp lower/*.cpp emit/*.cpp api/*.cpp embedded/*.cpp tune/*.cpp cli/footprint.cpp)
add_library(tulle_compiler ${sources})
add_library(tulle::compiler ALIAS tulle_compiler)
target_include_directories(tulle_compiler
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tulle_compiler PUBLIC tulle::runtime PRIVATE tulle_jit fmt::fmt nlohmann_json::nlohmann_json)

add_subdirectory(cli)
