set(portable_sources main.cpp callbacks.cpp datatypes.cpp device_buffers.cpp device_memory.cpp errors.cpp files.cpp
  repairs.cpp requests.cpp special_values.cpp threads.cpp tools_and_spawn.cpp)

add_executable(semantics ${portable_sources} faults.cpp legacy.cpp large_counts.cpp newer_calls.cpp
  newer_collectives.cpp newer_meanings.cpp newer_requests.cpp)
target_link_libraries(semantics PRIVATE mpimux::mpi doctest::doctest)

# The same tests as a vendor's compiler builds them, for the fronts. The suite `prebuilt` runs them.
foreach(vendor mpich openmpi)
  find_program(MPIMUX_${vendor}_CXX mpicxx.${vendor} REQUIRED)
  set(objects "")
  foreach(source ${portable_sources})
    list(APPEND objects ${vendor}/${source}.o)
    add_custom_command(OUTPUT ${vendor}/${source}.o DEPENDS ${source} support.hpp VERBATIM
      COMMAND ${CMAKE_COMMAND} -E make_directory ${vendor}
      COMMAND ${MPIMUX_${vendor}_CXX} -std=c++20 -w -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -DMPICH_SKIP_MPICXX -DOMPI_SKIP_MPICXX
        -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${vendor}/${source}.o)
  endforeach()
  add_custom_command(OUTPUT semantics.${vendor} DEPENDS ${objects} VERBATIM
    COMMAND ${MPIMUX_${vendor}_CXX} ${objects} -o semantics.${vendor})
endforeach()
add_custom_target(prebuilt_semantics ALL DEPENDS semantics.mpich semantics.openmpi)

set(properties TIMEOUT 120 ENVIRONMENT "${local_settings_in_one}")
mpimux_add_test(NAME semantics COMMAND semantics PROPERTIES ${properties})
mpimux_add_test(NAME semantics-apart COMMAND semantics --apart PROPERTIES ${properties})
mpimux_add_test(NAME semantics-huge COMMAND semantics --huge PROPERTIES ${properties} RESOURCE_LOCK memory)

add_executable(sessions sessions.cpp)
target_link_libraries(sessions PRIVATE mpimux::mpi doctest::doctest)
mpimux_add_test(NAME sessions COMMAND sessions PROPERTIES ${properties})
mpimux_add_test(NAME sessions-with-world COMMAND sessions --with-world PROPERTIES ${properties})
