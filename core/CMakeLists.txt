# Each folder uses only those before it.
foreach(folder base tensor io ops pipeline devices engine compare explain measure)
    add_subdirectory(${folder})
    use_common_headers(tl_${folder})
endforeach()

add_library(tl_core INTERFACE)
target_link_libraries(tl_core INTERFACE tl_explain tl_measure)
