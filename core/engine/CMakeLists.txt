add_folder_library(tl_engine)
target_link_libraries(tl_engine PUBLIC tl_devices PRIVATE nlohmann_json::nlohmann_json Qt6::Core)
