add_folder_library(tl_tensor)
target_link_libraries(tl_tensor PUBLIC tl_base)
