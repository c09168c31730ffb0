# MPI's C interface serves; its C++ one was withdrawn.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tulle_mpi_internals STATIC ${sources})
tulle_compile_as_one_unit(tulle_mpi_internals)
target_include_directories(tulle_mpi_internals PRIVATE include)
target_link_libraries(tulle_mpi_internals PRIVATE tulle_compiler_internals MPI::MPI_CXX)

# As in the compiler, the shared libraries come first, and the archives give private copies of the helpers.
tulle_add_public_library(mpi tulle_mpi_internals USES tulle::compiler tulle::runtime MPI::MPI_CXX)
target_include_directories(tulle_mpi INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
