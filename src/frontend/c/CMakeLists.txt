# Only the command links this, so that the library's users do not need libclang.
find_library(TILEWRIGHT_LIBCLANG clang HINTS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tw_frontend_c STATIC ${sources})
target_link_libraries(tw_frontend_c PUBLIC tw_affine tw_codegen_c PRIVATE "${TILEWRIGHT_LIBCLANG}")
target_include_directories(tw_frontend_c SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(tw_frontend_c PRIVATE
  TILEWRIGHT_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
tilewright_use_precompiled(common_headers tw_frontend_c)
