mpimux_part(dispatch SOURCES table.cpp USES mpimux_headers)

# A library that links mpimux_stubs exports MPI_X and PMPI_X.
add_library(mpimux_stubs INTERFACE)
if(MPIMUX_PORTABLE OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  find_library(MPIMUX_FFI_LIBRARY ffi REQUIRED)
  target_sources(mpimux_dispatch PRIVATE portable_thunks.cpp)
  target_link_libraries(mpimux_dispatch PUBLIC ${MPIMUX_FFI_LIBRARY})
  target_compile_definitions(mpimux_dispatch PUBLIC MPIMUX_PORTABLE)
  target_sources(mpimux_stubs INTERFACE portable_stubs.cpp)
else()
  target_sources(mpimux_dispatch PRIVATE thunk_code.S thunks.cpp watched_lookup.S)
  target_sources(mpimux_stubs INTERFACE stubs.S)
endif()
