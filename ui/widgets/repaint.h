#pragma once

class QWidget;

namespace tl::ui {

/// Like QWidget::update, but at most ten times a second. While a slider moves, what surrounds the picture
/// would otherwise take longer to paint than a GPU takes to make the picture.
void updateUnhurriedly(QWidget& widget);

}  // namespace tl::ui
