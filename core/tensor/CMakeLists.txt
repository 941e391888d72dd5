pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_folder_library(tl_tensor)
target_link_libraries(tl_tensor PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::XXHASH)
