# Targets for libFuzzer. They need Clang, and fuzzer-no-link among MPIMUX_SANITIZE.
foreach(name elf recording variables)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE mpimux_report)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
