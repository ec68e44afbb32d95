# Parts that several of mpimux's libraries hold a copy of.
mpimux_part(common SOURCES common/lengths.cpp USES mpimux_dispatch)
mpimux_part(translate
  SOURCES translate/error_codes.cpp translate/mpich_back_end.cpp translate/openmpi_back_end.cpp translate/simgrid_back_end.cpp
    translate/vector.cpp
  USES mpimux_common)
mpimux_hot_code(mpimux_translate)

# libmpi_abi.so.1: the core and the standard front, with all that exists once in a process.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS requests/*.cpp emulate/*.cpp core/*.cpp fronts/standard/*.cpp)
add_library(mpimux_mpi SHARED ${core_sources} abi/integers.cpp common/layers.cpp)
add_library(mpimux::mpi ALIAS mpimux_mpi)
set_target_properties(mpimux_mpi PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1 EXPORT_NAME mpi)
target_compile_definitions(mpimux_mpi PRIVATE MPIMUX_VERSION="${PROJECT_VERSION}")
target_include_directories(mpimux_mpi INTERFACE $<BUILD_INTERFACE:${stage_include}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(mpimux_mpi PRIVATE mpimux_loader mpimux_stubs mpimux_translate)
mpimux_runtime_library(mpimux_mpi . EXPORT mpimux)

add_library(mpimux_legacy STATIC fronts/standard/legacy.c)
set_target_properties(mpimux_legacy PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${stage_lib} EXPORT_NAME legacy)
target_link_libraries(mpimux_legacy PRIVATE $<BUILD_INTERFACE:mpimux_headers>)
target_link_libraries(mpimux_mpi INTERFACE mpimux_legacy)
add_dependencies(mpimux_mpi mpimux_legacy)
install(TARGETS mpimux_legacy EXPORT mpimux)

add_subdirectory(wrappers)
if(NOT MPIMUX_CORE_ONLY)
  add_subdirectory(fronts/fortran)
  add_subdirectory(fronts/vendor)
  add_subdirectory(report)
  add_subdirectory(cli)
  add_subdirectory(simulate)
endif()
