# find_package(tulle [COMPONENTS runtime compiler]) gives tulle::runtime and, with the compiler, tulle::compiler,
# tulle::cli and tulle_add_kernels. tulle::mpi needs MPI, and so comes only if the component mpi is named.
foreach(_tulle_component runtime compiler)
  include(${CMAKE_CURRENT_LIST_DIR}/${_tulle_component}.cmake OPTIONAL RESULT_VARIABLE tulle_${_tulle_component}_FOUND)
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/add_kernels.cmake OPTIONAL)

if("mpi" IN_LIST tulle_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's withdrawn C++ interface")
  find_package(MPI 3.0 COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/mpi.cmake RESULT_VARIABLE tulle_mpi_FOUND)
  endif()
endif()

foreach(_tulle_component IN LISTS tulle_FIND_COMPONENTS)
  if(tulle_FIND_REQUIRED_${_tulle_component} AND NOT tulle_${_tulle_component}_FOUND)
    set(tulle_FOUND FALSE)
    set(tulle_NOT_FOUND_MESSAGE "This installation of Tulle has no component ${_tulle_component}.")
  endif()
endforeach()
