# The target tilewright_isl: a private, static copy of isl. libLLVM exports the symbols of another
# version, to which calls into a shared isl could bind.
find_path(TILEWRIGHT_ISL_HEADERS isl/set.h REQUIRED)
find_library(TILEWRIGHT_ISL_ARCHIVE libisl.a REQUIRED)
find_library(TILEWRIGHT_GMP gmp REQUIRED)

# The archive is compiled for executables, and reaches `stderr` in a way that a shared library
# cannot. src/polyhedral/polyhedron.cpp defines a variable in its place.
set(isl_copy "${PROJECT_BINARY_DIR}/libtilewright_isl.a")
add_custom_command(OUTPUT "${isl_copy}"
  COMMAND "${CMAKE_OBJCOPY}" --redefine-sym stderr=tilewright_isl_stderr
    "${TILEWRIGHT_ISL_ARCHIVE}" "${isl_copy}"
  DEPENDS "${TILEWRIGHT_ISL_ARCHIVE}"
  VERBATIM)
add_custom_target(tilewright_isl_copy DEPENDS "${isl_copy}")

add_library(tilewright_isl INTERFACE)
add_dependencies(tilewright_isl tilewright_isl_copy)
target_include_directories(tilewright_isl SYSTEM INTERFACE "${TILEWRIGHT_ISL_HEADERS}")
# Whole, because a linker skips the members that a library before it, such as LLVM, stands in for.
target_link_libraries(tilewright_isl INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,${isl_copy}>" "${TILEWRIGHT_GMP}")
target_link_options(tilewright_isl INTERFACE "LINKER:--exclude-libs,libtilewright_isl.a")
