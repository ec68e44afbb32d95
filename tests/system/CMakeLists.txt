add_executable(system_tests support.cpp analysis.cpp checking.cpp choosing.cpp commands.cpp facts.cpp fortran.cpp harmless.cpp hazards.cpp
  installing.cpp jumps.cpp launching.cpp other_mpis.cpp page.cpp prebuilt.cpp random_programs.cpp recording.cpp site.cpp
  simulation.cpp slurm.cpp start_and_end.cpp switching.cpp wrappers.cpp)
target_link_libraries(system_tests PRIVATE mpimux_cli mpimux_generator doctest::doctest rapidcheck)
target_compile_definitions(system_tests PRIVATE MPIMUX_BUILD_DIR="${stage}" MPIMUX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(system_tests mpimux_command semantics prebuilt_semantics)

foreach(suite analysis checking choosing commands facts fortran harmless hazards installing jumps launching other_mpis page pairs
    prebuilt random recording simulation site starting switching wrappers)
  add_test(NAME ${suite} COMMAND system_tests --test-suite=${suite} --no-intro)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 400 ENVIRONMENT "${local_settings}")
endforeach()

add_test(NAME slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm-cluster $<TARGET_FILE:system_tests> --test-suite=slurm --no-intro)
set_tests_properties(slurm PROPERTIES TIMEOUT 400 ENVIRONMENT "${local_settings}" SKIP_RETURN_CODE 77)
