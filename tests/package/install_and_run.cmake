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
