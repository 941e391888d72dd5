find_package(GTest REQUIRED)

set(TENSORLOUPE_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public test vectors and image files; the tests that need them are skipped when it is absent")

add_subdirectory(support)
add_subdirectory(io)
add_subdirectory(core)
add_subdirectory(ui)
