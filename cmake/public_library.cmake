# tulle_add_public_library(name archive... [USES library...])
# Makes tulle::name, a shared library of the archives' objects that exports what this folder's exports.map lists.
function(tulle_add_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  set(target tulle_${name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(tulle::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  # `nodelete`, since OpenMP's idle threads would outlive their code. Binding its own functions makes calls direct.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},-z,nodelete,-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
