# The built-in wrappers.

# `variant` ends the targets' names, and `folder` lies under the library folder.
function(mpimux_wrappers variant folder)
  mpimux_part(wrappers${variant} SOURCES clock.cpp groups.cpp messages.cpp python.cpp run.cpp sites.cpp
    USES mpimux_common mpimux_loader)
  add_library(mpimux_profile${variant} MODULE profile/profile.cpp profile/totals.cpp)
  add_library(mpimux_trace${variant} MODULE trace/allowance.cpp trace/dropped.cpp trace/stream.cpp trace/trace.cpp)
  foreach(wrapper profile trace)
    set(target mpimux_${wrapper}${variant})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${wrapper}
      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../..")
    target_link_libraries(${target} PRIVATE mpimux_wrappers${variant} mpimux_mpi)
    mpimux_hot_code(${target})
    mpimux_runtime_library(${target} ${folder})
  endforeach()
endfunction()

mpimux_wrappers("" mpimux/wrappers)

file(GLOB_RECURSE check_sources CONFIGURE_DEPENDS check/*.cpp)
add_library(mpimux_check MODULE ${check_sources})
set_target_properties(mpimux_check PROPERTIES PREFIX "" OUTPUT_NAME check
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../..")
target_link_libraries(mpimux_check PRIVATE mpimux_wrappers mpimux_mpi)
# A call goes through many small functions in several files.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT MPIMUX_SANITIZE)
  target_compile_options(mpimux_check PRIVATE -flto -fno-tree-slp-vectorize -fno-stack-protector)
  target_link_options(mpimux_check PRIVATE -flto=auto)
endif()
mpimux_runtime_library(mpimux_check mpimux/wrappers)

mpimux_link(trace.so mpimux/wrappers/mpe.so)

# The same with another clock. A test at run time would cost every real call.
if(NOT MPIMUX_CORE_ONLY)
  mpimux_wrappers(_simulated mpimux/simulated)
  target_compile_definitions(mpimux_wrappers_simulated PUBLIC MPIMUX_SIMULATED)
  mpimux_link(../wrappers/check.so mpimux/simulated/check.so)
endif()
