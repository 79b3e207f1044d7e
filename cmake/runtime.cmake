# Compiled libraries carry the runtime. It is kept in the compiler as bitcode, which LLVM's own
# clang builds, so that neither the project's compiler nor its flags reach a user's object.
find_program(TILEWRIGHT_CLANG NAMES clang++ clang++-${LLVM_VERSION_MAJOR} NAMES_PER_DIR
  HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED
  DOC "The clang++ of the LLVM that Tilewright links")

# Builds SOURCES as one file, and adds it to `embedded_files` under the function `name`.
function(tilewright_runtime_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "FLAGS;SOURCES")
  set(output "${PROJECT_BINARY_DIR}/runtime/${name}")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/runtime/*.h")
  list(TRANSFORM part_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/src/runtime/")
  list(TRANSFORM part_SOURCES PREPEND "--include=" OUTPUT_VARIABLE as_one_file)
  add_custom_command(OUTPUT "${output}"
    COMMAND "${TILEWRIGHT_CLANG}" ${part_FLAGS} -std=c++20 -O2 -DNDEBUG -fPIC -ffp-contract=off
      -fno-exceptions -fno-rtti -Wall -Wextra
      -I "${PROJECT_SOURCE_DIR}/src" -I "${PROJECT_SOURCE_DIR}/include"
      ${as_one_file} -c -x c++ /dev/null -o "${output}"
    DEPENDS ${part_SOURCES} ${headers} "${PROJECT_SOURCE_DIR}/include/halide/HalideRuntime.h"
      "${PROJECT_SOURCE_DIR}/include/tilewright/runtime.h"
      "${PROJECT_SOURCE_DIR}/include/tilewright/transport.h"
    COMMENT "Building ${name}"
    VERBATIM)
  set(embedded_files ${embedded_files} "${name}=${output}" PARENT_SCOPE)
endfunction()

function(tilewright_embed_runtime)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/runtime")
  set(embedded_files "runtime_header=${PROJECT_SOURCE_DIR}/include/halide/HalideRuntime.h")

  # The runtime for Linux needs that target's C and C++ headers, and is empty without them.
  file(GLOB hosted CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src/runtime"
    "${PROJECT_SOURCE_DIR}/src/runtime/*.cpp" "${PROJECT_SOURCE_DIR}/src/runtime/library/*.cpp")
  foreach(processor x86_64 aarch64)
    execute_process(
      COMMAND "${TILEWRIGHT_CLANG}" --target=${processor}-linux-gnu --include=cstdio -fsyntax-only
        -x c++ /dev/null
      RESULT_VARIABLE is_missing OUTPUT_QUIET ERROR_QUIET)
    if(is_missing)
      list(APPEND embedded_files "${processor}_runtime=/dev/null")
    else()
      tilewright_runtime_part(${processor}_runtime SOURCES ${hosted}
        FLAGS --target=${processor}-unknown-linux-gnu -emit-llvm)
    endif()
  endforeach()

  set(bare -ffreestanding -nostdlibinc -fno-stack-protector)
  set(hexagon --target=hexagon-unknown-linux-musl -mcpu=hexagonv66 -G0 -fforce-enable-int128 ${bare})
  set(services bare/compiler_calls.cpp bare/services.cpp)
  tilewright_runtime_part(hexagon_runtime FLAGS ${hexagon} -emit-llvm
    SOURCES ${services} bare/text.cpp buffers.cpp message.cpp library/call.cpp)
  # codegen/llvm/targets.cpp gives the reason for the option.
  tilewright_runtime_part(hexagon_guest FLAGS ${hexagon} -mllvm -slot1-store-slot0-load=false
    SOURCES ${services} bare/guest.cpp)
  tilewright_runtime_part(aarch64_guest FLAGS --target=aarch64-unknown-linux-gnu ${bare}
    SOURCES ${services} bare/guest.cpp)

  set(embedded "${PROJECT_BINARY_DIR}/embedded.cpp")
  set(embed "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  list(TRANSFORM embedded_files REPLACE "^[^=]*=" "" OUTPUT_VARIABLE paths)
  list(REMOVE_ITEM paths /dev/null)
  add_custom_command(OUTPUT "${embedded}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${embedded}" "-DFILES=${embedded_files}" -P "${embed}"
    DEPENDS ${paths} "${embed}"
    COMMENT "Embedding the runtime"
    VERBATIM)
  target_sources(tw_codegen_llvm PRIVATE "${embedded}")
endfunction()

tilewright_embed_runtime()
