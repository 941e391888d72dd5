add_folder_library(tl_explain)
target_link_libraries(tl_explain PUBLIC tl_compare)
# The measurements spend their time in loops over rows, which -O2 alone leaves scalar.
target_compile_options(tl_explain PRIVATE -ftree-vectorize)
