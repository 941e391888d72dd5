# Each folder uses only those before it.
foreach(folder base tensor io ops interchange pipeline devices engine compare explain measure codegen)
    add_subdirectory(${folder})
endforeach()

foreach(folder base tensor io ops interchange pipeline devices engine compare explain measure codegen)
    use_common_headers(tl_${folder})
endforeach()

foreach(folder base interchange pipeline devices engine measure codegen)
    optimise_lightly(tl_${folder})
endforeach()

add_library(tl_core INTERFACE)
target_link_libraries(tl_core INTERFACE tl_explain tl_measure tl_codegen)
