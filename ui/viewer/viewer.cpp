#include "ui/viewer/viewer.h"

#include <QMenu>
#include <QToolButton>
#include <QVBoxLayout>

#include "core/engine/interactive/inspector.h"
#include "ui/compare/mode_bar.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/viewer/canvas.h"
#include "ui/viewer/legend.h"
#include "ui/viewer/picture.h"
#include "ui/viewer/picture_tools.h"
#include "ui/viewer/view_bar.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

Viewer::Viewer(Document& document, Evaluation& side, ComparisonRunner& comparisons)
    : document_(&document),
      side_(&side),
      comparisons_(&comparisons),
      a_(Picture::ofSide(document, side, this)),
      b_(Picture::ofSide(document, comparisons.comparisonTarget().side(), this)),
      difference_(Picture::ofDifference(document, comparisons, this)),
      tools_(new PictureTools(document, side, this)),
      canvas_(new Canvas(document, *tools_, Canvas::Role::Leading)),
      secondCanvas_(new Canvas(document, *tools_, Canvas::Role::Following)),
      legend_(new Legend(side, comparisons)),
      modes_(new ModeBar(comparisons.comparisonTarget())),
      worst_(new QAction("Go to the &Worst Element", this)),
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
    column_->addWidget(modes_);
    auto* picture = new QVBoxLayout;
    picture->setSpacing(2);
    auto* canvases = new QHBoxLayout;
    canvases->setSpacing(8);
    canvases->addWidget(canvas_, 1);
    canvases->addWidget(secondCanvas_, 1);
    picture->addLayout(canvases, 1);
    picture->addWidget(legend_);
    column_->addLayout(picture, 1);

    nextNonFinite_->setShortcut(QKeySequence("N"));
    connect(nextNonFinite_, &QAction::triggered, this, &Viewer::jumpToNonFinite);
    connect(&document, &Document::selectionChanged, this, [this] { lastNonFinite_.reset(); });
    connect(&document, &Document::stepsChanged, this, [this] { lastNonFinite_.reset(); });
    connect(&side, &Evaluation::activityChanged, this, &Viewer::refresh);

    worst_->setShortcut(QKeySequence("W"));
    connect(worst_, &QAction::triggered, this,
            [this] { canvas_->goTo(comparisons_->stepDifference()->measures.difference.worst); });
    for (const Picture* layer : {a_, b_, difference_}) {
        connect(layer, &Picture::changed, canvas_, qOverload<>(&QWidget::update));
    }
    connect(b_, &Picture::changed, secondCanvas_, qOverload<>(&QWidget::update));
    connect(&comparisons, &ComparisonRunner::changed, this, &Viewer::refresh);
    connect(modes_, &ModeBar::changed, this, &Viewer::arrange);
    connect(&side, &Evaluation::deviceChanged, this, &Viewer::arrange);
    addPictureActions();
    secondCanvas_->setLayers(b_);
    arrange();
}

void Viewer::addPictureActions() {
    QAction* crop = addAction("Crop to Region", QKeySequence("Ctrl+Shift+X"), this, [this] {
        const Region region = *document_->viewRequest().regionIn(*document_->descAt(document_->shown()));
        canvas_->clearRegion();
        document_->addStep(findOperation("crop"), Values{{"at", pairValue(region.origin.h, region.origin.w)},
                                                         {"size", pairValue(region.size.h, region.size.w)}});
        canvas_->fit();
    });
    connect(side_, &Evaluation::activityChanged, crop, [this, crop] {
        const std::optional<TensorDesc> desc = document_->descAt(document_->shown());
        crop->setEnabled(desc && document_->shownLayer().empty() && document_->viewRequest().regionIn(*desc));
    });
    crop->setEnabled(false);
    addAction("Draw a Line Profile", QKeySequence("L"), this,
              [this] { document_->setTool({PictureTool::Kind::Line}); });
    addAction("Clear Region and Line", QKeySequence("Esc"), this, &Viewer::escape);
    for (Canvas* canvas : {canvas_, secondCanvas_}) {
        canvas->onMenu = [this](const QPoint& place) {
            auto* menu = new QMenu(this);
            menu->setAttribute(Qt::WA_DeleteOnClose);
            menu->addActions(actions());
            menu->addSeparator();
            menu->addActions({fit_, actualSize_});
            menu->addActions(bar_->actions());
            menu->popup(place);
        };
    }
}

void Viewer::escape() {
    if (document_->tool() != PictureTool()) {
        document_->setTool({});
        return;
    }
    ViewRequest viewRequest = document_->viewRequest();
    if (!viewRequest.region && !viewRequest.line) {
        document_->showLayer({});
    }
    viewRequest.region.reset();
    viewRequest.line.reset();
    document_->setViewRequest(viewRequest);
}

void Viewer::arrange() {
    constexpr int kFlickerMs = 500;
    const ComparisonTarget& comparisonTarget = comparisons_->comparisonTarget();
    const CompareMode mode = modes_->mode();
    const bool namesA = comparisonTarget.isChosen() && side_->device();
    a_->setLabel(namesA ? "A  " + textOf(side_->device()->name) : QString(), 0);
    b_->setLabel("B  " + comparisonTarget.title(), 1);
    difference_->setLabel("A − B", std::nullopt);

    const Picture* first = mode == CompareMode::B ? b_ : a_;
    canvas_->setLayers(mode == CompareMode::Difference ? difference_ : first,
                       mode == CompareMode::Wipe ? b_ : nullptr);
    secondCanvas_->setVisible(mode == CompareMode::SideBySide);
    for (Canvas* canvas : {canvas_, secondCanvas_}) {
        canvas->setEchoesCursor(mode == CompareMode::SideBySide);
    }
    flicker_.stop();
    if (mode == CompareMode::Flicker) {
        flickerShowsB_ = false;
        flicker_.start(kFlickerMs, this);
    }
    legend_->setShowsDifference(mode == CompareMode::Difference);
    comparisons_->setGain(mode == CompareMode::Difference ? std::optional(modes_->gain()) : std::nullopt);
}

void Viewer::timerEvent(QTimerEvent* /*event*/) {
    flickerShowsB_ = !flickerShowsB_;
    canvas_->setLayers(flickerShowsB_ ? b_ : a_);
}

void Viewer::fillCompareMenu(QMenu& menu) {
    modes_->fillMenu(menu);
    menu.addSeparator();
    menu.addAction(worst_);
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
    menu.addActions(actions());
}

void Viewer::addNotice(QWidget* notice) {
    column_->insertWidget(0, notice);
}

void Viewer::refresh() {
    if (const std::optional<double> zoom = canvas_->zoom()) {
        zoomText_->setText(*zoom < 10 ? formatNumber(*zoom * 100, 2) + "%" : formatNumber(*zoom, 2) + "×");
    }
    const StepDifference* stepDifference = comparisons_->stepDifference();
    worst_->setEnabled(stepDifference != nullptr && stepDifference->measures.difference.mismatches > 0);
    const std::shared_ptr<const RegionStatistics> figures = side_->figures();
    nextNonFinite_->setEnabled(figures && figures->whole.nans + figures->whole.infinities > 0);
}

void Viewer::jumpToNonFinite() {
    if (side_->shownResult() == nullptr) {
        return;
    }
    const Result result = *side_->shownResult();
    side_->ask(
        this,
        [result, after = lastNonFinite_](Engine& /*engine*/, Inspector& inspector) {
            return inspector.nextNonFinite(result, after);
        },
        [this, key = result.key](const std::optional<Dims>& element) {
            if (element && side_->shownResult() != nullptr && side_->shownResult()->key == key) {
                lastNonFinite_ = element;
                canvas_->goTo(*element);
            }
        },
        [this](const QString& message) { emit document_->refused(message); });
}

}  // namespace tl::ui
