# The built-in wrappers.
mpimux_part(wrappers SOURCES clock.cpp groups.cpp messages.cpp python.cpp run.cpp sites.cpp USES mpimux_common mpimux_loader)

add_library(mpimux_profile MODULE profile/profile.cpp profile/totals.cpp)
add_library(mpimux_trace MODULE trace/allowance.cpp trace/dropped.cpp trace/stream.cpp trace/trace.cpp)
foreach(wrapper profile trace)
  set_target_properties(mpimux_${wrapper} PROPERTIES PREFIX "" OUTPUT_NAME ${wrapper}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../..")
  target_link_libraries(mpimux_${wrapper} PRIVATE mpimux_wrappers mpimux_mpi)
  mpimux_hot_code(mpimux_${wrapper})
  mpimux_runtime_library(mpimux_${wrapper} mpimux/wrappers)
endforeach()
mpimux_link(trace.so mpimux/wrappers/mpe.so)
