# Each folder uses only those before it.
foreach(folder base tensor io ops interchange pipeline devices engine compare explain measure codegen)
    add_subdirectory(${folder})
    use_common_headers(tl_${folder})
endforeach()

# These only arrange the work, and would take far longer to optimise fully than that could ever save.
foreach(folder base interchange pipeline devices engine measure codegen)
    target_compile_options(tl_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_library(tl_core INTERFACE)
target_link_libraries(tl_core INTERFACE tl_explain tl_measure tl_codegen)
