cmake_minimum_required(VERSION 3.25)
project(Tensorloupe VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tensorloupe)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
    # It caches what uses a precompiled header only when told that this is safe.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# References state their rounding exactly, so the compiler must not merge a multiply and an add.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

# A larger heap spares GCC most of its garbage collection.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=700000>)

set(TENSORLOUPE_SANITIZERS "" CACHE STRING "The value of -fsanitize=, for a build that checks itself")
if(TENSORLOUPE_SANITIZERS)
    add_compile_options(-fsanitize=${TENSORLOUPE_SANITIZERS} -fno-sanitize-recover=all -O1 -g1)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${TENSORLOUPE_SANITIZERS})
endif()

# pip shows little of a failed build, so this names all that Debian lacks at once.
if(SKBUILD)
    execute_process(COMMAND bash -c "source scripts/setup.sh && missing_among \"\${library_packages[@]}\""
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(missing AND EXISTS /etc/debian_version)
        message(WARNING "System packages are missing, which the build will probably need: sudo apt install ${missing}")
    endif()
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Core Widgets Svg)
find_package(Threads REQUIRED)

# Debian ships OpenCV's CMake files only with all of its modules; we need two.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(opencv INTERFACE)
target_include_directories(opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
target_link_libraries(opencv INTERFACE ${OPENCV_IMGPROC} ${OPENCV_CORE})

# Parsing other people's headers is half of the build, so those that most files include are compiled once.
set(COMMON_HEADERS
    <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <span>
    <stop_token> <string> <thread> <variant> <vector> <fmt/format.h>)
add_library(tl_headers OBJECT core/base/precompiled.cpp)
target_link_libraries(tl_headers PRIVATE fmt::fmt)
target_precompile_headers(tl_headers PRIVATE ${COMMON_HEADERS})

function(use_common_headers name)
    target_precompile_headers(${name} REUSE_FROM tl_headers)
endfunction()

# The rest is mostly templates that file after file instantiates again, so each folder is compiled as one unit.
# Local names must therefore differ within a folder.
option(TENSORLOUPE_UNITY "Compile each folder as one unit" ON)
function(compile_by_folder name)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${TENSORLOUPE_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${name} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# For code that only arranges widgets or work, parses or prints. Optimising it fully takes far longer than it could ever save.
function(optimise_lightly name)
    # -Og would be quicker still, but GCC 12 then links a program that crashes.
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# A static library of every source file in and below the current folder.
function(add_folder_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    compile_by_folder(${name})
endfunction()

add_subdirectory(kernels)
add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
