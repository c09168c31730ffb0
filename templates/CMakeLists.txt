add_library(tulle_templates INTERFACE)
target_include_directories(tulle_templates INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
