# The package is put together in the build folder's python/, where the tests import it, and a wheel gets the same.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
set(package ${PROJECT_BINARY_DIR}/python/tensorloupe)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp native/*.h)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
compile_by_folder(_native)
target_link_libraries(_native PRIVATE tl_core nlohmann_json::nlohmann_json)
target_compile_definitions(_native PRIVATE TL_VERSION="${PROJECT_VERSION}")
# Another extension in the process may have its own fmt or JSON library.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_options(nanobind-static PRIVATE -w)

set(helpers tensorloupe_images tensorloupe_images_oiio tensorloupe_images_extra tensorloupe_onnx tensorloupe_kernel_host)
set(generated ${package}/_operations.py ${package}/_operations.pyi ${package}/_libraries.json)
add_custom_command(OUTPUT ${generated}
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_operations.py $<TARGET_FILE:tensorloupe> ${package}
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_libraries.py ${package}/_libraries.json
            $<TARGET_FILE:tensorloupe> ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
    DEPENDS tensorloupe _native write_operations.py list_libraries.py
    COMMENT "Writing the Python package's methods")
add_custom_target(python_package ALL DEPENDS ${generated})

file(MAKE_DIRECTORY ${package})
file(GLOB written CONFIGURE_DEPENDS tensorloupe/*.py tensorloupe/*.pyi tensorloupe/py.typed)
foreach(file ${written} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${written} ${generated} DESTINATION tensorloupe ${in_wheel})
install(TARGETS _native DESTINATION tensorloupe ${in_wheel})
install(TARGETS tensorloupe DESTINATION tensorloupe/bin ${in_wheel})
install(TARGETS ${helpers} DESTINATION tensorloupe/lib/tensorloupe ${in_wheel})
