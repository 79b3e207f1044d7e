cmake_minimum_required(VERSION 3.25)
project(tilewright VERSION 0.1.0 LANGUAGES C CXX)

option(TILEWRIGHT_CLI "Build the tilewright command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(TILEWRIGHT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TILEWRIGHT_PYTHON "Build the Python package, which needs nanobind" OFF)

# `pip install` builds in a fresh folder each time.
if(SKBUILD)
  find_program(TILEWRIGHT_CCACHE ccache)
  if(TILEWRIGHT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${TILEWRIGHT_CCACHE}")
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The interpreter's floats are the definition of every result, so the compiler may not fuse them.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-semantic-interposition)

find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)

include(GNUInstallDirs)
include(cmake/precompiled.cmake)
include(cmake/layers.cmake)
include(cmake/library.cmake)

if(TILEWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(TILEWRIGHT_CLI)
  add_subdirectory(src/frontend/c)
  add_subdirectory(src/frontend/onnx)
  add_subdirectory(src/cli)
  if(NOT SKBUILD)
    add_subdirectory(examples)
  endif()
endif()

if(TILEWRIGHT_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL OR TILEWRIGHT_TESTS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

include(cmake/install.cmake)
