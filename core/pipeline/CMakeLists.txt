add_folder_library(tl_pipeline)
target_link_libraries(tl_pipeline PUBLIC tl_ops tl_io PRIVATE nlohmann_json::nlohmann_json)
