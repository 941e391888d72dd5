find_package(rapidcheck REQUIRED)
set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)

add_executable(io_tests case_test.cpp export_test.cpp image_test.cpp table_test.cpp tensor_file_test.cpp)
target_link_libraries(io_tests PRIVATE tl_io tl_compare tl_test_support GTest::gmock_main Qt6::Core rapidcheck)
target_compile_definitions(io_tests PRIVATE
    TL_FIXTURE_DIR="${fixtures}" TL_PYTHON="${TEST_PYTHON}"
    TL_READ_BACK_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/read_back.py" TL_FORMATS_PAGE="${PROJECT_SOURCE_DIR}/docs/formats.md")

add_test(NAME io_fixtures COMMAND ${TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/make_fixtures.py ${fixtures})
add_test(NAME io_tests COMMAND io_tests)
set_tests_properties(io_fixtures PROPERTIES FIXTURES_SETUP io_files)
set_tests_properties(io_tests PROPERTIES FIXTURES_REQUIRED io_files)
