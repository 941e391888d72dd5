# The module is loaded with the first model, so that start-up does not wait for Protocol Buffers.
find_package(Protobuf REQUIRED)
find_library(ONNX_PROTO onnx_proto REQUIRED)
find_library(ONNX_TOOLS onnx REQUIRED)

add_library(tensorloupe_onnx MODULE module/onnx_module.cpp module/model_writer.cpp constant.cpp)
target_link_libraries(tensorloupe_onnx PRIVATE tl_tensor ${ONNX_TOOLS} ${ONNX_PROTO} protobuf::libprotobuf)
target_compile_definitions(tensorloupe_onnx PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
if(NOT TENSORLOUPE_SANITIZERS)
    target_link_options(tensorloupe_onnx PRIVATE LINKER:--no-undefined)
endif()
