add_executable(tulle-bench-mpi main.cpp ../memory.cpp)
target_include_directories(tulle-bench-mpi PRIVATE ${PROJECT_SOURCE_DIR})
# What is timed is in the libraries.
target_compile_options(tulle-bench-mpi PRIVATE -O0)
target_link_libraries(tulle-bench-mpi PRIVATE tulle::mpi fmt::fmt)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSc QUIET IMPORTED_TARGET PETSc)
if(PETSc_FOUND)
  target_sources(tulle-bench-mpi PRIVATE petsc.cpp)
  target_link_libraries(tulle-bench-mpi PRIVATE PkgConfig::PETSc)
  target_compile_definitions(tulle-bench-mpi PRIVATE TULLE_HAS_PETSC)
endif()
