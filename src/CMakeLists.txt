mpimux_part(translate FOLDER translate
  SOURCES error_codes.cpp mpich_back_end.cpp openmpi_back_end.cpp vector.cpp
  USES mpimux_abi mpimux_dispatch)
mpimux_hot_code(mpimux_translate)

mpimux_part(emulate FOLDER emulate
  SOURCES buffers.cpp channels.cpp communicators.cpp emulate.cpp errors.cpp infos.cpp large_collectives.cpp
    large_constructors.cpp large_counts.cpp large_types.cpp lifetime.cpp nonblocking.cpp operation.cpp packing.cpp
    partitioned.cpp persistent.cpp queries.cpp sessions.cpp tool_events.cpp waiting.cpp windows.cpp
  USES mpimux_abi mpimux_dispatch)

mpimux_part(front FOLDER front
  SOURCES imports.cpp missing.cpp route.cpp shortcuts.cpp start.cpp unseen.cpp wrappers.cpp
  USES mpimux_emulate mpimux_loader mpimux_translate)

add_library(mpimux_mpi SHARED front/integers.cpp front/queries.cpp translate/kept.cpp)
add_library(mpimux::mpi ALIAS mpimux_mpi)
set_target_properties(mpimux_mpi PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1 EXPORT_NAME mpi)
target_compile_definitions(mpimux_mpi PRIVATE MPIMUX_VERSION="${PROJECT_VERSION}")
target_include_directories(mpimux_mpi INTERFACE $<BUILD_INTERFACE:${stage_include}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(mpimux_mpi PRIVATE mpimux_front mpimux_stubs)
mpimux_runtime_library(mpimux_mpi . EXPORT mpimux)

add_subdirectory(wrappers)
if(NOT MPIMUX_CORE_ONLY)
  add_subdirectory(fortran)
  add_subdirectory(prebuilt)
  add_subdirectory(report)
  add_subdirectory(cli)
endif()
