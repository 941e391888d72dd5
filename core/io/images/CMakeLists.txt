# The codecs are in three modules, each loaded with the first file that needs it. OpenImageIO brings hundreds of
# libraries with it, and neither start-up nor an ordinary image should wait for them.
pkg_check_modules(CODEC_LIBRARIES REQUIRED IMPORTED_TARGET lcms2 libexif)
pkg_check_modules(LIBTIFF REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(STANDARD_LIBRARIES REQUIRED IMPORTED_TARGET
    libpng zlib libjpeg libwebp libwebpdemux libwebpmux libgif netpbm)
pkg_check_modules(OIIO_LIBRARIES REQUIRED IMPORTED_TARGET OpenImageIO)
pkg_check_modules(EXTRA_LIBRARIES REQUIRED IMPORTED_TARGET cfitsio libopenjp2 libheif libavif libjxl libjxl_threads)
# DCMTK's own package files ask for its programs, or for libraries of parts that are not used here.
foreach(part dcmjpls dcmjpeg dcmdata oflog ofstd)
    find_library(DCMTK_${part} ${part} REQUIRED)
    list(APPEND dcmtk_libraries ${DCMTK_${part}})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS codec/*.cpp)
add_library(tl_codec STATIC ${sources})
target_link_libraries(tl_codec PUBLIC tl_tensor PRIVATE PkgConfig::CODEC_LIBRARIES)
use_common_headers(tl_codec)
compile_by_folder(tl_codec)

file(GLOB sources CONFIGURE_DEPENDS tiff/*.cpp)
add_library(tl_tiff STATIC ${sources})
target_link_libraries(tl_tiff PUBLIC tl_codec PRIVATE PkgConfig::LIBTIFF)
use_common_headers(tl_tiff)
compile_by_folder(tl_tiff)

# The arguments after the folder are the module's libraries.
function(add_image_module name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(${name} MODULE ${sources})
    target_link_libraries(${name} PRIVATE tl_codec ${ARGN})
    use_common_headers(${name})
    compile_by_folder(${name})
    target_link_options(${name} PRIVATE LINKER:--as-needed)
    if(NOT TENSORLOUPE_SANITIZERS)
        target_link_options(${name} PRIVATE LINKER:--no-undefined)
    endif()
endfunction()

add_image_module(tensorloupe_images standard tl_tiff PkgConfig::STANDARD_LIBRARIES)
add_image_module(tensorloupe_images_oiio oiio PkgConfig::OIIO_LIBRARIES)
add_image_module(tensorloupe_images_extra extra tl_tiff PkgConfig::EXTRA_LIBRARIES ${dcmtk_libraries})
