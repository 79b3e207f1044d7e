# Parsing other projects' headers is nearly half the cost of a file, so targets share that work.

# ccache keeps what is built with a precompiled header only on these terms. It also need not
# preprocess each file, since the compiler lists what it read.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1)
endif()

set(TILEWRIGHT_COMMON_HEADERS algorithm array atomic bit charconv cmath cstdint cstring functional
  limits map memory numeric optional ranges set span stdexcept string string_view unordered_map
  unordered_set utility variant vector fmt/format.h)

# Adds a target that holds the common headers and any others named, precompiled. Its PUBLIC options
# and libraries reach its users, whose flags must agree with its own.
function(tilewright_precompile name)
  set(empty "${PROJECT_BINARY_DIR}/empty.cpp")
  file(CONFIGURE OUTPUT "${empty}" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${empty}")
  set(headers ${TILEWRIGHT_COMMON_HEADERS} ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${headers})
  target_link_libraries(${name} PUBLIC fmt::fmt)
  # Executables would otherwise have -fPIE.
  target_compile_options(${name} INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>"
    PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Unity builds, such as pip's, use them too, and so compile whatever the tested build does.
function(tilewright_use_precompiled headers)
  foreach(target IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE ${headers})
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endforeach()
endfunction()

tilewright_precompile(common_headers)
