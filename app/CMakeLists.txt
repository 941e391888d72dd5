find_package(CLI11 REQUIRED)
find_package(OpenCL REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(tensorloupe ${sources})
compile_by_folder(tensorloupe)
target_link_libraries(tensorloupe PRIVATE tl_ui tl_core CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(tensorloupe PRIVATE TL_VERSION="${PROJECT_VERSION}")
# The commands only parse and print.
target_compile_options(tensorloupe PRIVATE $<$<CONFIG:Release>:-O1>)

file(GLOB sources CONFIGURE_DEPENDS kernel_host/*.cpp kernel_host/*.h)
add_executable(tensorloupe_kernel_host ${sources})
compile_by_folder(tensorloupe_kernel_host)
target_link_libraries(tensorloupe_kernel_host PRIVATE tl_devices OpenCL::OpenCL Qt6::Core)
target_compile_options(tensorloupe_kernel_host PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(tensorloupe_kernel_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(tensorloupe tensorloupe_kernel_host)

option(TENSORLOUPE_PYTHON "Build the Python package, which needs nanobind" OFF)
if(TENSORLOUPE_PYTHON)
    add_subdirectory(python)
endif()
