# The Fortran glue, which is C++ and always built; and the modules, if there is a Fortran compiler.

# mpimux_add_glue(TARGET DIALECT_HEADER)
function(mpimux_add_glue target dialect)
  set(folder ${PROJECT_SOURCE_DIR}/src/fronts/fortran)
  foreach(source attribute_values glue predefined profiling_glue sections)
    target_sources(${target} PRIVATE ${folder}/${source}.cpp)
  endforeach()
  # Only tools call it, and the build takes a quarter less time.
  set_source_files_properties(${folder}/profiling_glue.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_compile_definitions(${target} PRIVATE MPIMUX_DIALECT="${dialect}")
  target_link_libraries(${target} PRIVATE mpimux_loader mpimux_translate)
  mpimux_hot_code(${target})
endfunction()

add_library(mpimux_glue SHARED mpich_shortcuts.cpp openmpi_shortcuts.cpp shortcuts.cpp standard_dialect.cpp)
add_library(mpimux::fortran ALIAS mpimux_glue)
set_target_properties(mpimux_glue PROPERTIES OUTPUT_NAME mpimux_fortran SOVERSION 1 EXPORT_NAME fortran
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
mpimux_add_glue(mpimux_glue fronts/fortran/standard_dialect.hpp)
target_link_libraries(mpimux_glue PUBLIC mpimux_mpi)
target_link_options(mpimux_glue PRIVATE LINKER:--enable-new-dtags)
mpimux_runtime_library(mpimux_glue . EXPORT mpimux)

file(GLOB fortran_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/mpimux/fortran/*)
foreach(source ${fortran_sources})
  get_filename_component(name ${source} NAME)
  configure_file(${source} ${stage_include}/mpimux/fortran/${name} COPYONLY)
endforeach()
file(RELATIVE_PATH HERE_TO_INCLUDE ${stage_lib}/mpimux ${stage_include})
mpimux_script(../../cli/fortran-modules.sh.in ${stage_lib}/mpimux/fortran-modules)
install(PROGRAMS ${stage_lib}/mpimux/fortran-modules DESTINATION ${CMAKE_INSTALL_LIBDIR}/mpimux)

find_program(MPIMUX_FORTRAN_COMPILER NAMES ${CMAKE_Fortran_COMPILER} $ENV{FC} gfortran flang-new flang)
if(MPIMUX_FORTRAN_COMPILER)
  set(modules ${stage_lib}/mpimux/modules)
  add_custom_command(OUTPUT ${modules}/libmpimux_modules.a
    COMMAND ${CMAKE_COMMAND} -E env MODULES_OUTPUT=${modules} ${stage_lib}/mpimux/fortran-modules ${MPIMUX_FORTRAN_COMPILER}
    DEPENDS ${stage}/generated/stamp ${fortran_sources} COMMENT "Compiling the Fortran modules" VERBATIM)
  add_custom_target(mpimux_modules ALL DEPENDS ${modules}/libmpimux_modules.a)
  add_dependencies(mpimux_modules mpimux_generated)
  add_dependencies(mpimux_glue mpimux_modules)
  target_include_directories(mpimux_glue INTERFACE $<BUILD_INTERFACE:${modules}>)
  target_link_libraries(mpimux_glue INTERFACE $<BUILD_INTERFACE:${modules}/libmpimux_modules.a>)
  install(DIRECTORY ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR}/mpimux)
else()
  message(STATUS "mpimux: no Fortran compiler; mpifort will build its modules on first use")
endif()
