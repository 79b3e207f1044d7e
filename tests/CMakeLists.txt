find_package(GTest REQUIRED)
include(GoogleTest)

tilewright_precompile(test_headers filesystem fstream random thread gmock/gmock.h)
target_link_libraries(test_headers PUBLIC GTest::gmock)
# Tests take longer to optimise than to run.
target_compile_options(test_headers PUBLIC -O0)

# Test files reuse each other's names, so a unity build cannot join them.
function(tilewright_test_code target)
  tilewright_use_precompiled(test_headers ${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
endfunction()

# One executable for each folder of tests/, which mirrors src/.
function(tilewright_tests folder)
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  tilewright_test_code(${name})
  target_compile_definitions(${name} PRIVATE TILEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

tilewright_tests(ir tw_ir)
tilewright_tests(program tw_program tw_text)
tilewright_tests(reference tw_reference tw_text)
tilewright_tests(machine tw_machine)
tilewright_tests(polyhedral tw_polyhedral LLVM)
tilewright_tests(schedule tw_schedule tw_reference tw_text)
tilewright_tests(text tw_text)
tilewright_tests(autoschedule tw_autoschedule tw_text)
tilewright_tests(scratchpad tw_scratchpad)
tilewright_tests(lower tw_lower tw_text)
tilewright_tests(codegen/c tw_codegen_c)
target_compile_definitions(test_codegen_c PRIVATE TILEWRIGHT_CLANG="${TILEWRIGHT_CLANG}")
tilewright_tests(runtime tw_runtime)
tilewright_tests(driver tw_frontend_api)
tilewright_tests(frontend/api tw_frontend_api)
tilewright_tests(bench bench_harness)
add_subdirectory(fuzz)
add_subdirectory(generators)
add_subdirectory(frontend/pasted)

# Optimised, unlike the other tests, since it checks half a gigabyte against plain loops.
set_source_files_properties(driver/benchmarks_test.cpp PROPERTIES
  COMPILE_OPTIONS -O2
  SKIP_PRECOMPILE_HEADERS ON
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/bench")

add_test(NAME Layout.IncludesFollowTheLayersAndTypesAreUnique
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/layout.cmake")

set(public "${PROJECT_SOURCE_DIR}/include")
set(compile_alone -fsyntax-only -pedantic-errors -Wall -Wextra -Werror -I "${public}")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${public}" "${public}/*.h")
foreach(header IN LISTS headers)
  add_test(NAME Layout.CompilesAloneAsCxx17/${header}
    COMMAND "${CMAKE_CXX_COMPILER}" ${compile_alone} -std=c++17 -include ${header} -x c++ /dev/null)
endforeach()
add_test(NAME Layout.CompilesAloneAsC99/tilewright/runtime.h
  COMMAND "${CMAKE_C_COMPILER}" ${compile_alone} -std=c99 -include tilewright/runtime.h -x c /dev/null)

add_executable(halide_consumer package/halide_consumer.cpp)
target_link_libraries(halide_consumer PRIVATE tilewright::halide)
add_test(NAME Package.BuildTreeRunsAHalideProgram COMMAND halide_consumer)

set(consumer "${CMAKE_CURRENT_SOURCE_DIR}/package")
add_test(NAME Package.InstalledCopyBuildsAndRunsAConsumer
  COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" -DWITH_CLI=${TILEWRIGHT_CLI}
    "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/installed" -P "${consumer}/install_and_run.cmake")
add_test(NAME Package.ConfiguresAsASubdirectory
  COMMAND "${CMAKE_COMMAND}" --fresh -S "${consumer}" -B subdirectory -DCMAKE_CXX_COMPILER=g++
    "-DCHECKOUT=${PROJECT_SOURCE_DIR}")
