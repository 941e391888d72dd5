pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_folder_library(tl_base)
target_link_libraries(tl_base PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json PkgConfig::XXHASH)
