find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(tensorloupe ${sources})
target_link_libraries(tensorloupe PRIVATE tl_ui tl_engine CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(tensorloupe PRIVATE TL_VERSION="${PROJECT_VERSION}")
