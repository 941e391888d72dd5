add_folder_library(tl_test_support)
target_link_libraries(tl_test_support PUBLIC tl_tensor)
target_compile_definitions(tl_test_support PRIVATE
    TL_DATA_DIR="${TENSORLOUPE_DATA_DIR}" TL_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tensorloupe")
target_compile_definitions(tl_test_support PRIVATE TL_STORED_FILES="${PROJECT_SOURCE_DIR}/tests/app/fixtures")
