# The library that users link: all the layers, with isl, LLVM and fmt kept private.
add_library(tilewright SHARED)
add_library(tilewright::tilewright ALIAS tilewright)

get_directory_property(layers TILEWRIGHT_LAYERS)
foreach(layer IN LISTS layers)
  target_sources(tilewright PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()

target_link_libraries(tilewright PRIVATE tilewright_isl LLVM fmt::fmt Threads::Threads)
target_include_directories(tilewright INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tilewright INTERFACE cxx_std_17)
set_target_properties(tilewright PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

# The same library for programs that include <Halide.h>.
add_library(tilewright_halide INTERFACE)
add_library(tilewright::halide ALIAS tilewright_halide)
target_link_libraries(tilewright_halide INTERFACE tilewright)
target_include_directories(tilewright_halide INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/halide>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/halide>)
set_target_properties(tilewright_halide PROPERTIES EXPORT_NAME halide)
