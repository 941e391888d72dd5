pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

add_subdirectory(images)
add_subdirectory(onnx)

file(GLOB sources CONFIGURE_DEPENDS *.cpp arrays/*.cpp common/*.cpp images/*.cpp input/*.cpp onnx/*.cpp tables/*.cpp)
add_library(tl_io STATIC ${sources})
compile_by_folder(tl_io)
target_link_libraries(tl_io
    PUBLIC tl_tensor
    PRIVATE nlohmann_json::nlohmann_json PkgConfig::LIBZIP Qt6::Core ${CMAKE_DL_LIBS})
target_compile_definitions(tl_io PRIVATE TL_MODULE_FOLDER="../lib/tensorloupe")
add_dependencies(tl_io tensorloupe_images tensorloupe_images_oiio tensorloupe_images_extra tensorloupe_onnx)
