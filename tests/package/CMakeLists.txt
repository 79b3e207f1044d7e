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
