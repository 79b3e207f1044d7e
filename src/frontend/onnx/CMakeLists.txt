# Only the command links this, so that the library's users do not need protobuf.
find_package(Protobuf REQUIRED)
find_library(TILEWRIGHT_ONNX_PROTO onnx_proto REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tw_frontend_onnx STATIC ${sources})
target_link_libraries(tw_frontend_onnx PUBLIC tw_frontend_api
  PRIVATE "${TILEWRIGHT_ONNX_PROTO}" protobuf::libprotobuf)
tilewright_use_precompiled(common_headers tw_frontend_onnx)
