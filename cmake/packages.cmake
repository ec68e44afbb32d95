# Read by CPack for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  # Off the default paths, so that it shadows neither the system's mpicc nor its libmpi_abi.so.1.
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/mpimux)
endif()
