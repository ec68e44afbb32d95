cmake_minimum_required(VERSION 3.22)
project(mpimux VERSION 0.1.0 LANGUAGES C CXX ASM
  DESCRIPTION "One binary for every MPI: a forwarding layer with the MPI 5.0 standard ABI")

option(MPIMUX_TESTS "Build the tests and benchmarks" OFF)
option(MPIMUX_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
set(MPIMUX_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)
include(cmake/settings.cmake)

add_subdirectory(src/generator)
add_subdirectory(dispatch)
add_subdirectory(loader)
add_subdirectory(src)
include(cmake/mpimux-add-test.cmake)
include(cmake/install.cmake)

if(MPIMUX_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
