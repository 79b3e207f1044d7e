find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(tilewright_python NB_SUPPRESS_WARNINGS NB_DOMAIN tilewright ${sources})
target_link_libraries(tilewright_python PRIVATE tilewright fmt::fmt)
target_compile_definitions(tilewright_python PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")

set(package "${CMAKE_CURRENT_BINARY_DIR}/tilewright")
set_target_properties(tilewright_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  # A wheel holds no links, so each versioned name would be another copy of the library.
  set_property(TARGET tilewright PROPERTY VERSION)
  set_property(TARGET tilewright PROPERTY SOVERSION)
  install(TARGETS tilewright_python DESTINATION .)
  install(PROGRAMS tilewright_command.py DESTINATION "${SKBUILD_SCRIPTS_DIR}" RENAME tilewright)
  # `optimize` needs clang's own headers, also where a repaired wheel is the only LLVM.
  install(DIRECTORY "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/"
    DESTINATION lib/clang/include)
  return()
endif()

# With these links, PYTHONPATH=build/python imports the package from the build tree.
file(GLOB modules CONFIGURE_DEPENDS tilewright/*.py tilewright/*.pyi tilewright/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()

if(TILEWRIGHT_TESTS)
  add_test(NAME Python.Pytest COMMAND "${Python_EXECUTABLE}" -m pytest --quiet
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # The cost makes this long test start early.
  set_tests_properties(Python.Pytest PROPERTIES
    ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};TILEWRIGHT_COMMAND=${PROJECT_BINARY_DIR}/tilewright;OMP_WAIT_POLICY=passive"
    COST 100)
endif()
