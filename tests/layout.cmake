# Checks every #include in src/ and include/ against the layering of docs/architecture.md, and that
# no two headers define a type of one name.
#   cmake -P tests/layout.cmake
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# A folder includes only itself and those before it.
set(layers runtime support ir program reference machine polyhedral schedule text autoschedule affine
  lower codegen driver frontend cli)
# The public headers that the compiler itself is written in.
set(vocabulary "^tilewright/(error|type|runtime|transport|target|schedule_options)\\.h$")
set(standard "^([a-z_]+|stddef\\.h|stdint\\.h|stdbool\\.h)$")

# Sets `problem` to the rule that `file` breaks by the line `#include ${spelling}`, or to nothing.
function(judge file spelling)
  string(REGEX REPLACE "^.(.*).$" "\\1" header "${spelling}")
  string(REGEX REPLACE "^src/([^/]+)/.*" "\\1" folder "${file}")
  string(REGEX REPLACE "/.*" "" header_folder "${header}")
  list(FIND layers "${folder}" rank)
  list(FIND layers "${header_folder}" header_rank)

  set(problem "")
  if(header MATCHES "\\.\\.")
    set(problem "spell the path from src/ or include/")
  elseif(header MATCHES "(^|/)Halide\\.h$")
    set(problem "Halide.h is for users' programs")
  elseif(file MATCHES "^include/")
    if(NOT header MATCHES "^(tilewright/|halide/Halide|Halide)" AND NOT header MATCHES "${standard}")
      set(problem "public headers include only standard headers and each other")
    endif()
  elseif(rank EQUAL -1)
    set(problem "give src/${folder} its place among the layers in tests/layout.cmake")
  elseif(header MATCHES "^(llvm|llvm-c|lld)/")
    if(NOT file MATCHES "^src/codegen/llvm/")
      set(problem "only src/codegen/llvm includes LLVM")
    endif()
  elseif(header MATCHES "^clang(-c)?/")
    if(NOT file MATCHES "^src/frontend/c/")
      set(problem "only src/frontend/c includes libclang")
    endif()
  elseif(header MATCHES "^isl/")
    if(NOT folder STREQUAL polyhedral)
      set(problem "only src/polyhedral includes isl")
    endif()
  elseif(header MATCHES "^(CLI/|libpng|png.*\\.h$|j(peglib|error|config)\\.h$)")
    if(NOT folder STREQUAL cli)
      set(problem "only src/cli includes CLI11, libpng and libjpeg")
    endif()
  elseif(header MATCHES "^(toml\\+\\+|nlohmann)/")
    if(NOT file MATCHES "\\.cpp$")
      set(problem "toml++ and nlohmann-json are too heavy for a header")
    endif()
  elseif(header STREQUAL halide/HalideRuntime.h)
    if(NOT folder MATCHES "^(runtime|driver|frontend)$")
      set(problem "Halide's C interface is for compiled libraries")
    endif()
  elseif(header_rank EQUAL -1 AND NOT header_folder STREQUAL tilewright)
    if(spelling MATCHES "^\"")
      set(problem "spell the path from src/ or include/")
    endif()
  elseif(folder STREQUAL runtime)
    if(NOT header MATCHES "^(runtime/|tilewright/(runtime|transport)\\.h$)")
      set(problem "the runtime stands alone, on tilewright/runtime.h")
    endif()
  elseif(header_folder STREQUAL tilewright)
    if(NOT header MATCHES "${vocabulary}" AND NOT folder MATCHES "^(frontend|cli)$")
      set(problem "only src/frontend and src/cli include the user's API")
    endif()
  elseif(header_rank GREATER rank)
    set(problem "src/${header_folder} comes after src/${folder}")
  endif()
  return(PROPAGATE problem)
endfunction()

# A rule that has stopped matching would pass everything.
function(expect_refused file spelling reason)
  judge("${file}" "${spelling}")
  if(NOT problem MATCHES "${reason}")
    message(SEND_ERROR "this test would let ${file} include ${spelling}")
  endif()
endfunction()

expect_refused(src/ir/a.cpp [["program/program.h"]] "comes after")
expect_refused(src/ir/a.cpp [[<program/program.h>]] "comes after")
expect_refused(src/ir/a.cpp [["ir/../program/program.h"]] "spell the path")
expect_refused(src/ir/a.cpp [["expr.h"]] "spell the path")
expect_refused(src/other/a.cpp [[<vector>]] "its place")
expect_refused(src/driver/a.cpp [[<llvm/IR/Module.h>]] "includes LLVM")
expect_refused(src/cli/a.cpp [[<clang-c/Index.h>]] "includes libclang")
expect_refused(src/schedule/a.cpp [[<isl/set.h>]] "includes isl")
expect_refused(src/ir/a.cpp [["halide/HalideRuntime.h"]] "compiled libraries")
expect_refused(src/machine/a.h [[<toml++/toml.h>]] "too heavy")
expect_refused(src/driver/a.cpp [[<png.h>]] "libpng")
expect_refused(src/driver/a.cpp [["tilewright/tilewright.h"]] "user's API")
expect_refused(src/runtime/a.cpp [["support/error.h"]] "stands alone")
expect_refused(src/runtime/a.cpp [["tilewright/error.h"]] "stands alone")
expect_refused(include/tilewright/a.h [["ir/expr.h"]] "public headers")
expect_refused(include/tilewright/a.h [[<fmt/core.h>]] "public headers")
expect_refused(include/halide/a.h [["ir/expr.h"]] "public headers")
expect_refused(include/tilewright/a.h [["halide/Halide.h"]] "users' programs")
expect_refused(src/cli/a.cpp [[<Halide.h>]] "users' programs")

file(GLOB_RECURSE files RELATIVE "${root}" "${root}/src/*.cpp" "${root}/src/*.h" "${root}/include/*")
if(NOT files)
  message(FATAL_ERROR "there is no source under ${root}")
endif()
foreach(file IN LISTS files)
  file(STRINGS "${root}/${file}" lines REGEX "^ *# *include *[<\"]")
  foreach(line IN LISTS lines)
    if(line MATCHES "[<\"][^>\"]+[>\"]")
      set(spelling "${CMAKE_MATCH_0}")
      judge("${file}" "${spelling}")
      if(problem)
        message(SEND_ERROR "${file} includes ${spelling}: ${problem}")
      endif()
    endif()
  endforeach()
endforeach()

# Sets `types` to the qualified names of the types that `text` defines. It relies on clang-format,
# which starts a line only with what is directly in a namespace.
function(defined_types text)
  string(REGEX REPLACE "[][;]" "," text "\n${text}")
  set(keyword "(struct|class|union|enum|enum class)( alignas\\([^)]*\\)| ,,[a-z_]+,,)?")
  set(definition "${keyword} ([A-Za-z0-9_]+)( final)?[ \n]+[:{]")
  string(REGEX MATCHALL "\n(namespace [a-z_:]+ {|}  // namespace [a-z_:]+|${definition})" lines "${text}")
  set(scope "")
  set(types "")
  foreach(line IN LISTS lines)
    if(line MATCHES "^\nnamespace ([a-z_:]+)")
      list(APPEND scope "${CMAKE_MATCH_1}")
    elseif(line MATCHES "${definition}")
      string(JOIN "::" type ${scope} "${CMAKE_MATCH_3}")
      list(APPEND types "${type}")
    else()
      list(POP_BACK scope)
    endif()
  endforeach()
  return(PROPAGATE types)
endfunction()

defined_types([=[
namespace a::b {
struct Declared;
struct [[nodiscard]] One { int x[2]; };
namespace c {
class alignas(8) Two final : public One {
    struct Nested {};
};
}  // namespace c
template <typename T>
union Three {};
enum class Four : int {};
}  // namespace a::b
]=])
if(NOT types STREQUAL "a::b::One;a::b::c::Two;a::b::Three;a::b::Four")
  message(SEND_ERROR "this test misreads definitions, as ${types}")
endif()

# The linker would silently give both types the inline functions of one.
file(GLOB_RECURSE headers RELATIVE "${root}" "${root}/src/*.h" "${root}/tests/*.h"
  "${root}/include/tilewright/*.h")
foreach(header IN LISTS headers)
  file(READ "${root}/${header}" text)
  defined_types("${text}")
  foreach(type IN LISTS types)
    string(MAKE_C_IDENTIFIER "home of ${type}" home)
    if(DEFINED ${home})
      message(SEND_ERROR "${${home}} and ${header} both define ${type}: rename one")
    endif()
    set(${home} "${header}")
  endforeach()
endforeach()
