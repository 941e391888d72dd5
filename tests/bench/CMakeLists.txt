find_package(Qt6 REQUIRED COMPONENTS Test)

add_executable(bench_workflow workflow.cpp file_runs.cpp ../ui/driver.cpp)
target_link_libraries(bench_workflow PRIVATE tl_ui tl_test_support Qt6::Test)
add_dependencies(bench_workflow tensorloupe)
