# find_package(mpimux) gives the targets mpimux::mpi and mpimux::mpimux, and mpimux_add_test().
include("${CMAKE_CURRENT_LIST_DIR}/mpimux-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mpimux-add-test.cmake")
