if(TULLE_WITH_LLVM)
  include(${PROJECT_SOURCE_DIR}/cmake/llvm.cmake)
endif()
add_subdirectory(jit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  notation/*.cpp plan/*.cpp ir/*.cpp lower/*.cpp emit/*.cpp api/*.cpp embedded/*.cpp tune/*.cpp)
add_library(tulle_compiler_internals STATIC ${sources})
target_link_libraries(tulle_compiler_internals PUBLIC tulle_jit PRIVATE nlohmann_json::nlohmann_json)

# The runtime's library comes first, and so gives all that it exports, and all state that the two share. Its archive
# then gives private copies of the helpers that the compiler calls.
tulle_add_public_library(compiler tulle_compiler_internals tulle_jit USES tulle::runtime)

add_subdirectory(extract)
add_subdirectory(cli)
