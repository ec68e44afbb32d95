set(portable_sources main.cpp callbacks.cpp datatypes.cpp errors.cpp files.cpp requests.cpp special_values.cpp
  threads.cpp tools_and_spawn.cpp)

add_executable(semantics ${portable_sources} legacy.cpp large_counts.cpp newer_calls.cpp newer_requests.cpp)
target_link_libraries(semantics PRIVATE mpimux::mpi doctest::doctest)

set(properties TIMEOUT 120 ENVIRONMENT "${local_settings_in_one}")
mpimux_add_test(NAME semantics COMMAND semantics PROPERTIES ${properties})
mpimux_add_test(NAME semantics-apart COMMAND semantics --apart PROPERTIES ${properties})
mpimux_add_test(NAME semantics-huge COMMAND semantics --huge PROPERTIES ${properties} RESOURCE_LOCK memory)

add_executable(sessions sessions.cpp)
target_link_libraries(sessions PRIVATE mpimux::mpi doctest::doctest)
mpimux_add_test(NAME sessions COMMAND sessions PROPERTIES ${properties})
mpimux_add_test(NAME sessions-with-world COMMAND sessions --with-world PROPERTIES ${properties})
