find_package(Qt6 REQUIRED COMPONENTS Test)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(ui_tests ${sources})
set_target_properties(ui_tests PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(ui_tests PRIVATE faulty_driver tl_ui tl_test_support Qt6::Test)
add_dependencies(ui_tests tensorloupe)

set(no_drivers ${CMAKE_CURRENT_BINARY_DIR}/no_drivers)
file(MAKE_DIRECTORY ${no_drivers})

add_test(NAME ui_tests COMMAND ui_tests)
add_test(NAME ui_without_opencl COMMAND ui_tests --no-driver)
set_tests_properties(ui_tests ui_without_opencl PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
set_property(TEST ui_without_opencl APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=${no_drivers})
