# The library that users link: all the layers, with isl, LLVM, fmt and toml++ kept private.
add_library(tilewright SHARED)
add_library(tilewright::tilewright ALIAS tilewright)

get_directory_property(layers TILEWRIGHT_LAYERS)
foreach(layer IN LISTS layers)
  target_sources(tilewright PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()

target_link_libraries(tilewright PRIVATE tilewright_isl LLVM fmt::fmt Threads::Threads
  tomlplusplus::tomlplusplus)
target_include_directories(tilewright INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tilewright INTERFACE cxx_std_17)
set_target_properties(tilewright PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

# A main() that runs the registered generators. As a dependency of the targets below it comes after
# the libraries that a program names itself, so that a main() in one of those is found first.
add_library(tilewright_main STATIC src/frontend/generator_main/main.cpp)
target_link_libraries(tilewright_main PUBLIC tilewright)
set_target_properties(tilewright_main PROPERTIES EXPORT_NAME main)

# Adds tilewright::NAME, which puts Halide's header names on the include path.
function(tilewright_interface name)
  add_library(tilewright_${name} INTERFACE)
  add_library(tilewright::${name} ALIAS tilewright_${name})
  target_link_libraries(tilewright_${name} INTERFACE ${ARGN})
  target_include_directories(tilewright_${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/halide>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/halide>)
  set_target_properties(tilewright_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

tilewright_interface(halide tilewright_main)
tilewright_interface(generator tilewright_main)
# For the callers of compiled pipelines.
tilewright_interface(runtime -pthread)

include(cmake/tilewright-add-library.cmake)
