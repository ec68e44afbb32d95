# The launcher for SimGrid. It opens that library when it runs, and so is built without it.
find_package(CLI11 2 REQUIRED)

add_executable(mpimux_simulator datatypes.cpp functions.cpp image.cpp libc_clocks.cpp libc_process.cpp libc_state.cpp
  main.cpp modules.cpp platform.cpp rank.cpp repairs.cpp requests.cpp shared_objects.cpp simgrid.cpp)
target_link_libraries(mpimux_simulator PRIVATE mpimux_cli mpimux_dispatch CLI11::CLI11)
# The ranks' code binds to its stand-ins for the C library's functions. One comes before that of a static libstdc++.
target_link_options(mpimux_simulator PRIVATE LINKER:--export-dynamic,--exclude-libs,ALL,--as-needed,-z,muldefs)
set_target_properties(mpimux_simulator PROPERTIES OUTPUT_NAME simulator RUNTIME_OUTPUT_DIRECTORY ${stage_lib}/mpimux)
add_dependencies(mpimux_simulator mpimux_profile_simulated mpimux_trace_simulated)
