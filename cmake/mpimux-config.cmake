# find_package(mpimux) gives the targets mpimux::mpi, mpimux::fortran and mpimux::mpimux, and mpimux_add_test().
include("${CMAKE_CURRENT_LIST_DIR}/mpimux-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mpimux-add-test.cmake")

# mpimux::fortran needs the module files of the project's own Fortran compiler.
if(CMAKE_Fortran_COMPILER)
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/../../mpimux/fortran-modules" "${CMAKE_Fortran_COMPILER}"
    OUTPUT_VARIABLE mpimux_modules OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(mpimux_modules)
    set_property(TARGET mpimux::fortran APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${mpimux_modules}")
    set_property(TARGET mpimux::fortran APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${mpimux_modules}/libmpimux_modules.a")
    set_property(TARGET mpimux::fortran APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
      "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-fallow-argument-mismatch>")
  endif()
endif()
