#pragma once

#include <QBasicTimer>
#include <QWidget>

#include "core/tensor/tensor_desc.h"

class QLabel;
class QMenu;
class QVBoxLayout;

namespace tl::ui {

class Canvas;
class ComparisonRunner;
class Document;
class Picture;
class Legend;
class ModeBar;
class PictureTools;
class Evaluation;
class ViewBar;

/// The middle of the window: display settings, the picture and its legend.
class Viewer : public QWidget {
public:
    Viewer(Document& document, Evaluation& side, ComparisonRunner& comparisons);

    /// The picture's context menu has the widget's own actions.
    void fillMenu(QMenu& menu);
    void fillCompareMenu(QMenu& menu);
    /// Above everything else.
    void addNotice(QWidget* notice);

protected:
    void timerEvent(QTimerEvent* event) override;

private:
    QWidget* makeZoomControls();
    void addPictureActions();
    /// Ends a tool, or else takes the marks off the picture.
    void escape();
    void arrange();
    void refresh();
    void jumpToNonFinite();

    Document* document_;
    Evaluation* side_;
    ComparisonRunner* comparisons_;
    Picture* a_;
    Picture* b_;
    Picture* difference_;
    PictureTools* tools_;
    Canvas* canvas_;
    Canvas* secondCanvas_;
    Legend* legend_;
    ModeBar* modes_;
    QBasicTimer flicker_;
    bool flickerShowsB_ = false;
    QAction* worst_;
    QAction* fit_;
    QAction* actualSize_;
    QAction* nextNonFinite_;
    QLabel* zoomText_;
    ViewBar* bar_;
    QVBoxLayout* column_;
    std::optional<Dims> lastNonFinite_;
};

}  // namespace tl::ui
