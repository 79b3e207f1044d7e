# Writes OUTPUT, which defines the functions of src/codegen/llvm/embedded.h. The bytes are spelt
# out, since a compiler cache does not notice when a file behind `.incbin` changes.
#   cmake -DOUTPUT=FILE "-DFILES=NAME=FILE;..." -P embed.cmake
set(source "#include \"codegen/llvm/embedded.h\"\n")
foreach(entry IN LISTS FILES)
  string(REGEX MATCH "^([^=]*)=(.*)$" entry "${entry}")
  set(name "${CMAKE_MATCH_1}")
  file(READ "${CMAKE_MATCH_2}" bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND source "
std::string_view tilewright::core::${name}() {
    alignas(8) static constexpr char bytes[] = \"${bytes}\";
    return {bytes, sizeof bytes - 1};
}
")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
