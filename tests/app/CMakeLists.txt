set(environment
    TL_PROGRAM=$<TARGET_FILE:tensorloupe> TL_FAULTY_DRIVER=$<TARGET_FILE:faulty_driver>
    TL_DATA_DIR=${TENSORLOUPE_DATA_DIR} TL_BUILD_DIR=${PROJECT_BINARY_DIR})
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    string(REPLACE test_ app_ name ${name})
    add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B ${suite})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
# The longest starts early, so that no core idles at the end.
set_tests_properties(app_other_drivers PROPERTIES COST 40)
