# The component `runtime` has all that emitted kernels need, and `compiler` the rest but for the optional `mpi`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tulle)

set_target_properties(tulle PROPERTIES EXPORT_NAME cli INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(tulle_runtime tulle_compiler PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tulle_runtime EXPORT tulle-runtime COMPONENT runtime INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tulle_compiler tulle EXPORT tulle-compiler COMPONENT compiler)
install(DIRECTORY runtime/include/ templates/include/ compiler/include/ TYPE INCLUDE COMPONENT runtime)

# The pkg-config files find the prefix from their own place, as the CMake package does.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE includes_from_libraries)
foreach(component runtime compiler)
  install(EXPORT tulle-${component} NAMESPACE tulle:: DESTINATION ${package_folder} FILE ${component}.cmake
    COMPONENT ${component})
  configure_file(cmake/tulle-${component}.pc.in tulle-${component}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/tulle-${component}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT ${component})
endforeach()

install(FILES cmake/add_kernels.cmake DESTINATION ${package_folder} COMPONENT compiler)

if(TULLE_WITH_MPI)
  set_target_properties(tulle_mpi PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tulle_mpi EXPORT tulle-mpi COMPONENT mpi)
  install(EXPORT tulle-mpi NAMESPACE tulle:: DESTINATION ${package_folder} FILE mpi.cmake COMPONENT mpi)
  install(DIRECTORY mpi/include/ TYPE INCLUDE COMPONENT mpi)
endif()

write_basic_package_version_file(tulle-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tulle-config.cmake ${PROJECT_BINARY_DIR}/tulle-config-version.cmake
  DESTINATION ${package_folder} COMPONENT runtime)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The Tulle developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(TULLE_WITH_LLVM)
    # `tulle extract` reads Clang's own headers.
    get_directory_property(llvm_version DIRECTORY compiler DEFINITION LLVM_VERSION_MAJOR)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libclang-common-${llvm_version}-dev)
  endif()
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/\\\\.cache/" "^${PROJECT_SOURCE_DIR}/build")
  include(CPack)
endif()
