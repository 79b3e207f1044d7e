include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tilewright")

install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS tilewright tilewright_main tilewright_halide tilewright_generator tilewright_runtime
  EXPORT tilewright)
install(EXPORT tilewright NAMESPACE tilewright:: FILE tilewright-targets.cmake
  DESTINATION "${package_dir}")
write_basic_package_version_file(tilewright-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/tilewright-config.cmake cmake/tilewright-add-library.cmake
  "${PROJECT_BINARY_DIR}/tilewright-config-version.cmake" DESTINATION "${package_dir}")

if(TILEWRIGHT_CLI)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(tilewright_cli PROPERTIES
    EXPORT_NAME cli
    INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  add_executable(tilewright::cli ALIAS tilewright_cli)
  install(TARGETS tilewright_cli EXPORT tilewright)
endif()
