find_package(GTest REQUIRED)
# The system's own comes first: it is the one that sees the distribution's NumPy, Pillow and tifffile.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

set(TENSORLOUPE_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public test vectors and image files; the tests that need them are skipped when it is absent")

add_subdirectory(support)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(io)
add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
if(TENSORLOUPE_PYTHON)
    add_subdirectory(python)
endif()
add_subdirectory(bench)
