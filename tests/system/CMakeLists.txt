add_executable(system_tests support.cpp choosing.cpp commands.cpp facts.cpp fortran.cpp hazards.cpp installing.cpp
  launching.cpp prebuilt.cpp random_programs.cpp recording.cpp start_and_end.cpp wrappers.cpp)
target_link_libraries(system_tests PRIVATE mpimux_cli mpimux_generator doctest::doctest rapidcheck)
target_compile_definitions(system_tests PRIVATE MPIMUX_BUILD_DIR="${stage}" MPIMUX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(system_tests mpimux_command semantics prebuilt_semantics)

foreach(suite choosing commands facts fortran hazards installing launching pairs prebuilt random recording starting wrappers)
  add_test(NAME ${suite} COMMAND system_tests --test-suite=${suite} --no-intro)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 400 ENVIRONMENT "${local_settings}")
endforeach()
