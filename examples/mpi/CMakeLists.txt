cmake_minimum_required(VERSION 3.25)
project(stencil_solver CXX)

find_package(tulle 0.1 REQUIRED COMPONENTS mpi)
add_executable(stencil_solver stencil_solver.cpp)
target_link_libraries(stencil_solver PRIVATE tulle::mpi)
