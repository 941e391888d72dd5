# OpenImageIO brings hundreds of libraries with it, so it lives in a module that is loaded on first use.
pkg_check_modules(IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET
    OpenImageIO libtiff-4>=4.5 libwebp libwebpdemux libwebpmux)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(tensorloupe_images MODULE ${sources})
target_link_libraries(tensorloupe_images PRIVATE tl_tensor PkgConfig::IMAGE_LIBRARIES)
if(NOT TENSORLOUPE_SANITIZERS)
    target_link_options(tensorloupe_images PRIVATE LINKER:--no-undefined)
endif()
