include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tilewright")

install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS tilewright tilewright_halide EXPORT tilewright)
# The library has no public dependency, so its exported targets are the whole package.
install(EXPORT tilewright NAMESPACE tilewright:: FILE tilewright-config.cmake
  DESTINATION "${package_dir}")
write_basic_package_version_file(tilewright-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tilewright-config-version.cmake" DESTINATION "${package_dir}")

if(TILEWRIGHT_CLI)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(tilewright_cli PROPERTIES
    INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tilewright_cli)
endif()
