# tulle_add_kernels(target MANIFEST kernels.json)
#   Emits the manifest's kernels. The target, and those that link it, can include "kernels.h".
# tulle_add_kernels(target SOURCES source...)
#   Emits the kernels that these sources of the target pass to tulle::compile.
#
# With CUDA, the kernels must be for that target, and the project must enable the language.
# Both run at build time, and again when an input changes. Both link the target to tulle::runtime.
cmake_policy(VERSION 3.25)

function(tulle_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg CUDA MANIFEST SOURCES)
  if(arg_UNPARSED_ARGUMENTS OR (arg_MANIFEST AND arg_SOURCES) OR NOT (arg_MANIFEST OR arg_SOURCES))
    message(FATAL_ERROR "tulle_add_kernels takes a target, and then either MANIFEST file or SOURCES files.")
  endif()
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "Call tulle_add_kernels for ${target} where the target is made, in ${home}.")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels)
  set(extension cpp)
  if(arg_CUDA)
    set(extension cu)
  endif()
  set(inputs)
  foreach(input IN LISTS arg_MANIFEST arg_SOURCES)
    cmake_path(ABSOLUTE_PATH input NORMALIZE)
    list(APPEND inputs ${input})
  endforeach()

  if(arg_MANIFEST)
    cmake_path(GET inputs STEM LAST_ONLY name)
    set(command emit --manifest ${inputs})
    set(outputs ${folder}/${name}.${extension} ${folder}/${name}.h)
    set_property(TARGET ${target} APPEND PROPERTY TULLE_EMITTED_HEADERS ${folder}/${name}.h)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  else()
    string(SHA1 name "${target};${arg_SOURCES}")
    string(SUBSTRING ${name} 0 8 name)
    set(command extract ${inputs} -p ${CMAKE_BINARY_DIR})
    set(outputs ${folder}/${name}.${extension})
    # The sources may include what a manifest gives.
    list(APPEND inputs $<TARGET_PROPERTY:${target},TULLE_EMITTED_HEADERS>)
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    target_link_options(${target} INTERFACE LINKER:--undefined=tulle_extracted_${name})
  endif()

  add_custom_command(OUTPUT ${outputs}
    COMMAND tulle::cli ${command} --name ${name} --out ${folder} --depfile ${folder}/${name}.d
    DEPENDS tulle::cli ${inputs}
    DEPFILE ${folder}/${name}.d
    COMMENT "Emitting Tulle kernels for ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE ${outputs})
  # With AVX-512, Clang would turn separate loads into slower gathers.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 17
     AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT arg_CUDA)
    set_property(SOURCE ${folder}/${name}.cpp APPEND PROPERTY COMPILE_OPTIONS -mno-gather -mno-scatter)
  endif()
  # Unlike target_link_libraries, this suits a target that uses either of that command's two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES tulle::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES tulle::runtime)
endfunction()
