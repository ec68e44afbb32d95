# What `cmake --install` and CPack deliver. Nothing installed holds an absolute path.
include(CMakePackageConfigHelpers)

install(TARGETS mpimux_command EXPORT mpimux)
install(TARGETS mpimux_prober DESTINATION ${CMAKE_INSTALL_LIBDIR}/mpimux)
install(DIRECTORY ${stage_bin}/ TYPE BIN USE_SOURCE_PERMISSIONS PATTERN mpimux EXCLUDE)
install(DIRECTORY ${stage_include}/ TYPE INCLUDE)
install(DIRECTORY docs/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md LICENSE env.example DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mpimux)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mpimux PATTERN man EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mpimux)
write_basic_package_version_file(${stage}/package/mpimux-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT mpimux NAMESPACE mpimux:: FILE mpimux-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/mpimux-config.cmake cmake/mpimux-add-test.cmake cmake/mpimux-tests.cmake.in
  ${stage}/package/mpimux-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH PKGCONFIG_TO_PREFIX ${stage_lib}/pkgconfig ${stage})
string(REGEX REPLACE "/$" "" PKGCONFIG_TO_PREFIX ${PKGCONFIG_TO_PREFIX})
configure_file(cmake/mpimux.pc.in ${stage}/package/mpimux.pc @ONLY)
install(FILES ${stage}/package/mpimux.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_file(cmake/modulefile.in ${stage}/package/modulefile @ONLY)
install(FILES ${stage}/package/modulefile DESTINATION share/modulefiles/mpimux RENAME ${PROJECT_VERSION})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The mpimux authors")
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/packages.cmake)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpich | openmpi-bin, gcc, libc6-dev")
  include(CPack)
endif()
