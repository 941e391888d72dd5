# The program finds its helpers at ../lib/tensorloupe, so these places are fixed below any prefix.
install(TARGETS tensorloupe DESTINATION bin)
install(TARGETS tensorloupe_images tensorloupe_images_oiio tensorloupe_images_extra tensorloupe_onnx
    tensorloupe_kernel_host DESTINATION lib/tensorloupe)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/examples DESTINATION share/tensorloupe)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/tensorloupe)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/tensorloupe)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/app.svg
    DESTINATION share/icons/hicolor/scalable/apps RENAME tensorloupe.svg)
install(FILES tensorloupe.desktop DESTINATION share/applications)
install(FILES tensorloupe.xml DESTINATION share/mime/packages)
install(FILES tensorloupe.1 DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME tensorloupe)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tensorloupe)
set(CPACK_PACKAGE_CONTACT "The Tensorloupe project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for images and tensors on OpenCL devices")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs chains of image and tensor operations on any OpenCL device, and shows
every step's exact output, its time, and where two devices differ.")
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, and so is not among the linked libraries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "pocl-opencl-icd | opencl-icd, qt6-qpa-plugins, libqt6svg6, fonts-inter, fonts-dejavu-core")
include(CPack)
