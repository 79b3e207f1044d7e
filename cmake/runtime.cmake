# Compiled libraries carry the runtime. It is kept in the compiler as bitcode, which LLVM's own
# clang builds, so that neither the project's compiler nor its flags reach a user's object.
find_program(TILEWRIGHT_CLANG NAMES clang++ clang++-${LLVM_VERSION_MAJOR} NAMES_PER_DIR
  HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED
  DOC "The clang++ of the LLVM that Tilewright links")

function(tilewright_embed_runtime)
  set(bitcode "${PROJECT_BINARY_DIR}/runtime.bc")
  set(header "${PROJECT_SOURCE_DIR}/include/halide/HalideRuntime.h")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/runtime/*.cpp")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/runtime/*.h")
  list(TRANSFORM sources PREPEND "--include=" OUTPUT_VARIABLE as_one_file)
  set(embedded "${PROJECT_BINARY_DIR}/embedded.cpp")
  set(embed "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  add_custom_command(OUTPUT "${embedded}" BYPRODUCTS "${bitcode}"
    COMMAND "${TILEWRIGHT_CLANG}" --target=x86_64-unknown-linux-gnu -std=c++20 -O2 -DNDEBUG -fPIC
      -fno-exceptions -fno-rtti -Wall -Wextra
      -I "${PROJECT_SOURCE_DIR}/src" -I "${PROJECT_SOURCE_DIR}/include"
      ${as_one_file} -emit-llvm -c -x c++ /dev/null -o "${bitcode}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${embedded}" "-Druntime_bitcode=${bitcode}"
      "-Druntime_header=${header}" -P "${embed}"
    DEPENDS ${sources} ${headers} "${header}" "${PROJECT_SOURCE_DIR}/include/tilewright/runtime.h"
      "${embed}"
    COMMENT "Building the runtime's bitcode"
    VERBATIM)
  target_sources(tw_codegen_llvm PRIVATE "${embedded}")
endfunction()

tilewright_embed_runtime()
