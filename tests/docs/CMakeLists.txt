find_package(Python3 3.10 REQUIRED)
set(snippets ${CMAKE_CURRENT_SOURCE_DIR}/snippets.py)

# Every page that shows a terminal session has it run.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  file(STRINGS ${page} sessions REGEX "^```console")
  cmake_path(GET page STEM name)
  if(sessions)
    add_test(NAME docs.${name}.console COMMAND Python3::Interpreter ${snippets} console ${page} $<TARGET_FILE_DIR:tulle>)
  endif()
endforeach()

# add_snippets(language page...)
function(add_snippets language)
  foreach(page IN LISTS ARGN)
    cmake_path(GET page STEM name)
    add_custom_command(OUTPUT ${name}.${language}
      COMMAND Python3::Interpreter ${snippets} program ${PROJECT_SOURCE_DIR}/${page} ${name}.${language}
      DEPENDS ${snippets} ${PROJECT_SOURCE_DIR}/${page})
    add_executable(${name}_snippets ${name}.${language})
    target_compile_options(${name}_snippets PRIVATE -O0)
    target_link_libraries(${name}_snippets PRIVATE tulle::compiler)
    add_test(NAME docs.${name}.${language} COMMAND ${name}_snippets WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(docs.${name}.${language} PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT})
  endforeach()
endfunction()
add_snippets(cpp README.md docs/cpp.md docs/embedding.md docs/files.md docs/formats.md docs/gradients.md
  docs/migrating.md docs/tuning.md docs/tutorial.md)
add_snippets(c docs/c.md)

# tests/package builds the project that these quote.
foreach(name embedding offline tutorial)
  add_test(NAME docs.${name}.quotes COMMAND Python3::Interpreter ${snippets} quotes
    ${PROJECT_SOURCE_DIR}/docs/${name}.md ${PROJECT_SOURCE_DIR}/examples/project)
endforeach()

add_test(NAME docs.links COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/links.py ${pages})

# The runtime's come first, since both libraries define `compile`. Later folders show what they use by their includes.
set(libraries tulle_runtime_internals tulle_jit tulle_compiler_internals)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_test(NAME docs.architecture.layers COMMAND_EXPAND_LISTS COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/layers.py ${PROJECT_SOURCE_DIR}/docs/architecture.md ${objects})
