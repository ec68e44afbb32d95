find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests run once, so the time to compile them counts for more than their speed.
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O0>)
add_compile_definitions(DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
if(MPIMUX_SANITIZE)
  add_compile_definitions(MPIMUX_SANITIZED)
endif()

# Lets root start more ranks than there are cores, and keeps all traffic on this machine.
file(STRINGS local.env local_settings REGEX "^[A-Z]")
string(REPLACE ";" "$<SEMICOLON>" local_settings_in_one "${local_settings}")

add_subdirectory(mpi)
add_subdirectory(system)
add_subdirectory(unit)
