# A user's project: C++17, with Tilewright either installed or as a subdirectory.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)

if(DEFINED CHECKOUT)
  add_subdirectory("${CHECKOUT}" tilewright)
else()
  find_package(tilewright 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Werror)
target_link_libraries(consumer PRIVATE tilewright::tilewright)

add_executable(halide_consumer halide_consumer.cpp)
target_compile_options(halide_consumer PRIVATE -Wall -Wextra -Werror)
target_link_libraries(halide_consumer PRIVATE tilewright::halide)

# A copy, so that the test can change it.
set(generator "${CMAKE_CURRENT_BINARY_DIR}/scale_generator.cpp")
if(NOT EXISTS "${generator}")
  file(COPY_FILE "${CMAKE_CURRENT_SOURCE_DIR}/scale_generator.cpp" "${generator}")
endif()
tilewright_add_library(scale SOURCES "${generator}" PARAMS factor=3)
target_compile_options(scale.generator PRIVATE -Wall -Wextra -Werror)
add_executable(library_consumer library_consumer.cpp)
target_link_libraries(library_consumer PRIVATE scale)

if(TARGET tilewright::cli)
  tilewright_add_library(negate PROGRAM negate.tw FEATURES strict_float SCHEDULE schedule)
  target_link_libraries(library_consumer PRIVATE negate)
endif()
