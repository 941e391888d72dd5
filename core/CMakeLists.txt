# Each folder uses only those before it.
foreach(folder base tensor io ops interchange pipeline devices engine compare explain measure codegen)
    add_subdirectory(${folder})
endforeach()

foreach(folder base tensor io interchange pipeline devices engine compare explain measure codegen)
    use_common_headers(tl_${folder})
endforeach()
# Each operation is compiled apart, so they also share the headers that they all need.
target_precompile_headers(tl_ops PRIVATE ${COMMON_HEADERS}
    base/errors.h ops/arguments.h ops/computation.h ops/device_plan.h ops/onnx/onnx_tensor.h ops/operation_list.h)

foreach(folder base interchange pipeline devices engine measure codegen)
    optimise_lightly(tl_${folder})
endforeach()

add_library(tl_core INTERFACE)
target_link_libraries(tl_core INTERFACE tl_explain tl_measure tl_codegen)
