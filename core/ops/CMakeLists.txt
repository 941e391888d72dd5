add_folder_library(tl_ops)
target_link_libraries(tl_ops PUBLIC tl_io PRIVATE tl_kernels opencv)
