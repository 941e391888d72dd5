#pragma once

#include <QWidget>

#include "core/tensor/tensor_desc.h"

class QLabel;
class QMenu;
class QVBoxLayout;

namespace tl::ui {

class Canvas;
class Document;
class Side;
class ViewBar;

/// The middle of the window: display settings, the picture and its legend.
class Viewer : public QWidget {
public:
    Viewer(Document& document, Side& side);

    void fillMenu(QMenu& menu);
    /// Above everything else.
    void addNotice(QWidget* notice);

private:
    QWidget* makeZoomControls();
    void refresh();
    void jumpToNonFinite();

    Document* document_;
    Side* side_;
    Canvas* canvas_;
    QAction* fit_;
    QAction* actualSize_;
    QAction* nextNonFinite_;
    QLabel* zoomText_;
    ViewBar* bar_;
    QVBoxLayout* column_;
    std::optional<Dims> lastNonFinite_;
};

}  // namespace tl::ui
