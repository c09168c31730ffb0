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

foreach(page README.md docs/cpp.md docs/files.md docs/formats.md docs/tuning.md)
  cmake_path(GET page STEM name)
  add_custom_command(OUTPUT ${name}.cpp
    COMMAND Python3::Interpreter ${snippets} cpp ${PROJECT_SOURCE_DIR}/${page} ${name}.cpp
    DEPENDS ${snippets} ${PROJECT_SOURCE_DIR}/${page})
  add_executable(${name}_snippets ${name}.cpp)
  target_compile_options(${name}_snippets PRIVATE -O0)
  target_link_libraries(${name}_snippets PRIVATE tulle::compiler)
  add_test(NAME docs.${name}.cpp COMMAND ${name}_snippets WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(docs.${name}.cpp PROPERTIES ENVIRONMENT ${TULLE_TEST_ENVIRONMENT})
endforeach()
