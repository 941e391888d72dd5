add_folder_library(tl_measure)
target_link_libraries(tl_measure PUBLIC tl_compare PRIVATE nlohmann_json::nlohmann_json Qt6::Core)
