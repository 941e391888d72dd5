add_folder_library(tl_ui)
set_target_properties(tl_ui PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_link_libraries(tl_ui PUBLIC tl_core Qt6::Widgets PRIVATE tl_kernels Qt6::Svg)
target_compile_definitions(tl_ui PRIVATE TL_VERSION="${PROJECT_VERSION}")
target_precompile_headers(tl_ui PRIVATE
    ${COMMON_HEADERS} <QApplication> <QComboBox> <QDialog> <QFormLayout> <QLabel> <QLineEdit> <QMainWindow> <QMenu>
    <QMouseEvent> <QPainter> <QPushButton> <QToolButton>)
optimise_lightly(tl_ui)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB files CONFIGURE_DEPENDS ${resources}/style.qss ${resources}/icons/*.svg ${resources}/examples/*.json)
qt_add_resources(tl_ui window PREFIX / BASE ${resources} FILES ${files})
