find_package(OpenCL REQUIRED)

add_folder_library(tl_devices)
target_link_libraries(tl_devices PUBLIC tl_pipeline PRIVATE OpenCL::OpenCL nlohmann_json::nlohmann_json opencv Qt6::Core)
