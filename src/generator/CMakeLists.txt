# The generator, and the target mpimux_headers, which brings its output and the public headers.
if(MPIMUX_GENERATOR)
  add_executable(mpimux_generate IMPORTED)
  set_target_properties(mpimux_generate PROPERTIES IMPORTED_LOCATION ${MPIMUX_GENERATOR})
else()
  find_package(fmt 8 REQUIRED)
  mpimux_part(generator
    SOURCES adapters.cpp checked.cpp declarations.cpp fortran_glue.cpp fortran_source.cpp model.cpp narrowing.cpp recorded.cpp
    USES ${MPIMUX_FMT})
  add_executable(mpimux_generate main.cpp)
  target_link_libraries(mpimux_generate PRIVATE mpimux_generator)
  # It runs once, so the time to compile it is all that counts.
  target_compile_options(mpimux_generator PRIVATE -O0)
endif()

set(generated
  ${stage_include}/mpimux/constants.h ${stage_include}/mpimux/prototypes.h
  ${stage}/generated/adapters.inc ${stage}/generated/functions.inc ${stage}/generated/kinds.inc
  ${stage}/generated/recorded.inc ${stage}/generated/fortran.inc ${stage}/generated/shortcuts.inc
  ${stage}/generated/checked.inc ${stage}/generated/narrowing.inc ${stage}/generated/handles.inc ${stage}/generated/signatures.inc)
add_custom_command(OUTPUT ${stage}/generated/stamp BYPRODUCTS ${generated}
  COMMAND mpimux_generate ${PROJECT_SOURCE_DIR} ${stage_include} ${stage}/generated
  COMMAND ${CMAKE_COMMAND} -E touch ${stage}/generated/stamp
  DEPENDS mpimux_generate ${PROJECT_SOURCE_DIR}/dispatch/functions.def ${PROJECT_SOURCE_DIR}/dispatch/kinds.def
    ${PROJECT_SOURCE_DIR}/src/abi/constants.def ${PROJECT_SOURCE_DIR}/src/wrappers/traffic.def
    ${PROJECT_SOURCE_DIR}/src/fronts/fortran/kinds.def ${PROJECT_SOURCE_DIR}/src/wrappers/check/operations.def
  COMMENT "Expanding the function table" VERBATIM)
add_custom_target(mpimux_generated DEPENDS ${stage}/generated/stamp)

foreach(header mpi.h mpi-ext.h mpif.h mpimux.h mpimux/legacy.h)
  configure_file(${PROJECT_SOURCE_DIR}/include/${header} ${stage_include}/${header} COPYONLY)
endforeach()

add_library(mpimux_headers INTERFACE)
target_include_directories(mpimux_headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${stage_include} ${stage})
add_dependencies(mpimux_headers mpimux_generated)
