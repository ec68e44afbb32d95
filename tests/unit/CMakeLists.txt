add_executable(conversions conversions.cpp)
target_link_libraries(conversions PRIVATE mpimux_translate mpimux_mpi doctest::doctest rapidcheck)
add_test(NAME conversions COMMAND conversions)
set_tests_properties(conversions PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
