# The commands.

function(mpimux_compiler_wrapper name OVERRIDE COMPILER)
  mpimux_script(compiler.sh.in ${stage_bin}/${name})
endfunction()
mpimux_compiler_wrapper(mpicc MPIMUX_CC cc)
mpimux_compiler_wrapper(mpicxx MPIMUX_CXX c++)
get_filename_component(fortran_compiler "${MPIMUX_FORTRAN_COMPILER}" NAME)
if(NOT MPIMUX_FORTRAN_COMPILER)
  set(fortran_compiler gfortran)
endif()
mpimux_compiler_wrapper(mpifort MPIMUX_FC ${fortran_compiler})
file(CREATE_LINK mpifort ${stage_bin}/mpif77 SYMBOLIC)
file(CREATE_LINK mpifort ${stage_bin}/mpif90 SYMBOLIC)
file(CREATE_LINK mpicxx ${stage_bin}/mpic++ SYMBOLIC)

find_package(CLI11 2 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(pugixml REQUIRED)
find_path(MPIMUX_UTF8_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

mpimux_part(cli
  SOURCES compare.cpp doctor.cpp evidence.cpp fronts.cpp hosts.cpp junit.cpp launch.cpp launcher_options.cpp list.cpp matrix.cpp mpiexec_options.cpp
    open_mpi_variables.cpp probe.cpp process.cpp report.cpp
  USES mpimux_headers mpimux_loader mpimux_report ${MPIMUX_FMT} nlohmann_json::nlohmann_json pugixml::pugixml)
target_include_directories(mpimux_cli SYSTEM PRIVATE ${MPIMUX_UTF8_INCLUDE})
target_compile_definitions(mpimux_cli PUBLIC MPIMUX_VERSION="${PROJECT_VERSION}")

add_executable(mpimux_command main.cpp)
add_executable(mpimux::mpimux ALIAS mpimux_command)
set_target_properties(mpimux_command PROPERTIES OUTPUT_NAME mpimux EXPORT_NAME mpimux RUNTIME_OUTPUT_DIRECTORY ${stage_bin})
target_link_libraries(mpimux_command PRIVATE mpimux_cli CLI11::CLI11)
add_dependencies(mpimux_command mpimux_check mpimux_fronts mpimux_glue mpimux_prober mpimux_profile mpimux_simulator
  mpimux_source_line mpimux_trace)
file(CREATE_LINK mpimux ${stage_bin}/mpiexec SYMBOLIC)
file(CREATE_LINK mpimux ${stage_bin}/mpirun SYMBOLIC)

add_executable(mpimux_prober prober.cpp)
target_link_libraries(mpimux_prober PRIVATE mpimux_mpi)
# An rpath, which LD_LIBRARY_PATH cannot override with a vendor's libmpi_abi.so.1.
target_link_options(mpimux_prober PRIVATE LINKER:--as-needed,--disable-new-dtags)
set_target_properties(mpimux_prober PROPERTIES OUTPUT_NAME prober RUNTIME_OUTPUT_DIRECTORY ${stage_lib}/mpimux
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
