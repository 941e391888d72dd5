#include "ui/viewer/viewer.h"

#include <QMenu>
#include <QToolButton>
#include <QVBoxLayout>

#include "core/engine/inspector.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/document/side.h"
#include "ui/style/controls.h"
#include "ui/style/text.h"
#include "ui/viewer/canvas.h"
#include "ui/viewer/legend.h"
#include "ui/viewer/view_bar.h"

namespace tl::ui {

Viewer::Viewer(Document& document, Side& side)
    : document_(&document),
      side_(&side),
      canvas_(new Canvas(document, side)),
      fit_(new QAction("Fit", this)),
      actualSize_(new QAction("Actual Size", this)),
      nextNonFinite_(new QAction("Next NaN or Infinity", this)),
      zoomText_(makeLabel({}, Tone::Muted)),
      bar_(new ViewBar(document, side, makeZoomControls())),
      column_(new QVBoxLayout(this)) {
    setProperty("role", "well");
    setAttribute(Qt::WA_StyledBackground);
    setFocusProxy(canvas_);
    column_->setContentsMargins(12, 8, 12, 2);
    column_->setSpacing(8);
    column_->addWidget(bar_);
    auto* picture = new QVBoxLayout;
    picture->setSpacing(2);
    picture->addWidget(canvas_, 1);
    picture->addWidget(new Legend(side));
    column_->addLayout(picture, 1);

    nextNonFinite_->setShortcut(QKeySequence("N"));
    connect(nextNonFinite_, &QAction::triggered, this, &Viewer::jumpToNonFinite);
    connect(&document, &Document::selectionChanged, this, [this] { lastNonFinite_.reset(); });
    connect(&document, &Document::stepsChanged, this, [this] { lastNonFinite_.reset(); });
    connect(&side, &Side::activityChanged, this, &Viewer::refresh);
}

QWidget* Viewer::makeZoomControls() {
    fit_->setShortcut(QKeySequence("Ctrl+0"));
    fit_->setToolTip("Fit the picture to the window (Ctrl+0)");
    connect(fit_, &QAction::triggered, canvas_, &Canvas::fit);
    actualSize_->setShortcut(QKeySequence("Ctrl+1"));
    actualSize_->setIconText("1:1");
    actualSize_->setToolTip("One pixel of the screen for each element (Ctrl+1)");
    connect(actualSize_, &QAction::triggered, canvas_, [this] { canvas_->setZoom(1); });
    zoomText_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    zoomText_->setFixedWidth(zoomText_->fontMetrics().horizontalAdvance("8888%"));

    auto* controls = new QWidget;
    controls->setLayout(makeRow({}, 4));
    for (QAction* action : {fit_, actualSize_}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        controls->layout()->addWidget(button);
    }
    controls->layout()->addWidget(zoomText_);
    return controls;
}

void Viewer::fillMenu(QMenu& menu) {
    menu.addAction("Zoom In", this, [this] { canvas_->zoomBy(2); })
        ->setShortcuts({QKeySequence::ZoomIn, QKeySequence("Ctrl+=")});
    menu.addAction("Zoom Out", QKeySequence::ZoomOut, this, [this] { canvas_->zoomBy(0.5); });
    menu.addActions({fit_, actualSize_});
    menu.addSeparator();
    bar_->fillMenu(menu);
    menu.addSeparator();
    menu.addAction(nextNonFinite_);
    menu.addAction("Clear Region", QKeySequence("Esc"), canvas_, &Canvas::clearRegion);
}

void Viewer::addNotice(QWidget* notice) {
    column_->insertWidget(0, notice);
}

void Viewer::refresh() {
    if (const std::optional<double> zoom = canvas_->zoom()) {
        zoomText_->setText(*zoom < 10 ? formatNumber(*zoom * 100, 2) + "%" : formatNumber(*zoom, 2) + "×");
    }
    const std::shared_ptr<const Figures> figures = side_->figures();
    nextNonFinite_->setEnabled(figures && figures->whole.nans + figures->whole.infinities > 0);
}

void Viewer::jumpToNonFinite() {
    const int stage = document_->selected();
    if (!side_->isCurrent(stage) || !side_->stage(stage)->result.tensor) {
        return;
    }
    const Result result = side_->stage(stage)->result;
    side_->ask(
        this,
        [result, after = lastNonFinite_](Engine& /*engine*/, Inspector& inspector) {
            return inspector.nextNonFinite(result, after);
        },
        [this, stage, key = result.key](const std::optional<Dims>& element) {
            if (element && stage == document_->selected() && side_->isCurrent(Subject{{}, stage, key})) {
                lastNonFinite_ = element;
                canvas_->goTo(*element);
            }
        },
        [this](const QString& message) { emit document_->refused(message); });
}

}  // namespace tl::ui
