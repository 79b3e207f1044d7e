# Installs BUILD into a prefix under SCRATCH, moves the prefix, and uses it as a user would.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE "${SCRATCH}")
set(prefix "${SCRATCH}/a prefix")
run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${SCRATCH}/staged")
file(RENAME "${SCRATCH}/staged" "${prefix}")

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${SCRATCH}/build"
  -DCMAKE_CXX_COMPILER=g++ "-DCMAKE_PREFIX_PATH=${prefix}")
run("${CMAKE_COMMAND}" --build "${SCRATCH}/build")
run("${SCRATCH}/build/consumer")
run("${SCRATCH}/build/halide_consumer")
if(WITH_CLI)
  run("${prefix}/bin/tilewright" --help)
endif()

function(expect_library_result expected)
  execute_process(COMMAND "${SCRATCH}/build/library_consumer" OUTPUT_VARIABLE result
    COMMAND_ERROR_IS_FATAL ANY)
  if(NOT result STREQUAL expected)
    message(FATAL_ERROR "the compiled pipeline gives ${result}, not ${expected}")
  endif()
endfunction()

expect_library_result(121)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${SCRATCH}/build/library_consumer"
  RESOLVED_DEPENDENCIES_VAR libraries)
if(NOT libraries MATCHES "libc\\.so" OR libraries MATCHES "libLLVM|libtilewright")
  message(FATAL_ERROR "a caller of compiled pipelines links ${libraries}")
endif()

file(READ "${SCRATCH}/build/scale_generator.cpp" source)
string(REPLACE "+ 100" "+ 200" source "${source}")
file(WRITE "${SCRATCH}/build/scale_generator.cpp" "${source}")
run("${CMAKE_COMMAND}" --build "${SCRATCH}/build" --target library_consumer)
expect_library_result(221)
