set(TILEWRIGHT_HALIDE_DIR "" CACHE PATH "The folder of Halide's Python package, for the benchmarks")

# With this header, a new pipeline needs only its file and a line in suite.cpp.
file(GLOB pipelines CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" pipelines/*.h)
list(TRANSFORM pipelines REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${pipelines})
file(CONFIGURE OUTPUT all_pipelines.h CONTENT "${includes}")

add_library(bench_common STATIC machine.cpp options.cpp process.cpp)
target_include_directories(bench_common PUBLIC . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bench_common PUBLIC fmt::fmt)

add_library(bench_harness STATIC
  bandwidth.cpp chart.cpp cliffs.cpp contest.cpp data.cpp inspect.cpp peer.cpp ranking.cpp
  report.cpp search.cpp statistics.cpp suite.cpp summary.cpp timing.cpp)
# An unoptimised copy would understate the limit.
set_source_files_properties(bandwidth.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-march=native"
  SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(bench_harness PUBLIC bench_common tw_frontend_api ${CMAKE_DL_LIBS})
tilewright_use_precompiled(common_headers bench_common bench_harness)

add_executable(tilewright_bench main.cpp)
target_link_libraries(tilewright_bench PRIVATE bench_harness)

add_executable(bench_iterate iterate.cpp timing.cpp statistics.cpp)
target_link_libraries(bench_iterate PRIVATE bench_common tilewright)

if(EXISTS "${TILEWRIGHT_HALIDE_DIR}/include/Halide.h")
  set(halide_libraries "${TILEWRIGHT_HALIDE_DIR}/lib64")
  add_executable(compile_peers compile_peers.cpp suite.cpp)
  target_include_directories(compile_peers SYSTEM PRIVATE "${TILEWRIGHT_HALIDE_DIR}/include")
  target_compile_definitions(compile_peers PRIVATE BENCH_WITH_HALIDE
    BENCH_HALIDE_LIBRARIES="${halide_libraries}" BENCH_LINKER="${CMAKE_C_COMPILER}")
  # The work is done inside Halide's library.
  target_compile_options(compile_peers PRIVATE -O0)
  target_link_libraries(compile_peers PRIVATE bench_common "${halide_libraries}/libHalide.so")
endif()
