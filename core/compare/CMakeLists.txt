add_folder_library(tl_compare)
target_link_libraries(tl_compare PUBLIC tl_engine PRIVATE nlohmann_json::nlohmann_json opencv Qt6::Core)
