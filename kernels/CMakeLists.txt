file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cl host/*)
set(table ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp)
add_custom_command(OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${table}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${kernels} embed.cmake
    COMMENT "Embedding the kernels")

add_library(tl_kernels STATIC ${table} kernel_files.h host/histograms.c host/thresholds.c)
target_include_directories(tl_kernels PUBLIC ${PROJECT_SOURCE_DIR})
