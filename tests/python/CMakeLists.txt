add_test(NAME python_package COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
set_tests_properties(python_package PROPERTIES ENVIRONMENT
    "TL_PROGRAM=$<TARGET_FILE:tensorloupe>;PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/app")
