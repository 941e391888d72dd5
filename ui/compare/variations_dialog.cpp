#include "ui/compare/variations_dialog.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>

#include <fmt/core.h>

#include "core/compare/difference.h"
#include "core/compare/similarity.h"
#include "core/engine/interactive/inspector.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/evaluation/result_inspector.h"
#include "ui/parameters/variations.h"
#include "ui/parameters/wiring_editor.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

struct Variation {
    QImage picture;
    QString figures;
};

/// All that one picture of the sheet depends on.
struct VariationRequest {
    std::shared_ptr<const Input> input;
    Pipeline pipeline;
    int varied = 0;
    Camera camera;
    /// The viewer's picture, whose ranges make the variations comparable.
    std::shared_ptr<const Frame> lead;
    std::optional<Tensor> expected;
};

Variation drawVariation(const VariationRequest& request, Engine& engine, Inspector& inspector,
                        AssetStore& assets, const std::stop_token& stop) {
    const Chain chain = Chain::prepare(request.pipeline.forInput(request.input->file.path),
                                       request.input->source.tensor.desc(), assets);
    const std::vector<Result> results = engine.evaluate(request.input->source, chain, stop);
    for (std::size_t node = 1; !results.back().tensor && node < results.size(); ++node) {
        if (const std::string cause = chain.steps[node - 1].error + results[node].deviceError;
            !cause.empty()) {
            throw UserError(cause);
        }
    }
    const Result& result = results.back();
    if (!result.tensor) {
        throw UserError("the device could not take the input");
    }
    const TensorDesc& desc = result.tensor->desc();
    const ViewSettings& settings = request.pipeline.view;
    View view = inspector.view(result, settings, request.camera.viewportOn(Mosaic(desc, settings)));
    if (request.lead && request.lead->view.mosaic.desc().dtype == desc.dtype &&
        request.lead->view.ranges.size() == view.ranges.size()) {
        view.ranges = request.lead->view.ranges;
    }
    QString figures = formatMs(results[request.varied].ms) + " ms" +
                      (results[request.varied].fallback.empty() ? "" : " (fallback)");
    if (request.expected && request.expected->desc().size == desc.size) {
        const Difference found = difference(engine.device().valuesOf(*result.tensor), *request.expected);
        figures += found.mismatches == 0
                       ? QString(" · equals B")
                       : QString(" · RMSE %1 · %2 dB")
                             .arg(formatNumber(found.rmse(), 3),
                                  formatNumber(found.psnr(dataRangeOf(*request.expected)), 3));
    }
    return {imageOf(engine.device().render(*result.tensor, view)), figures};
}

}  // namespace

VariationsDialog::VariationsDialog(Document& document, Evaluation& side, ComparisonTarget& comparisonTarget,
                                   QWidget* parent)
    : QDialog(parent),
      document_(&document),
      side_(&side),
      node_(document.selected()),
      shown_(std::max(document.shown(), node_)),
      arguments_(document.argumentsAt(node_).value()),
      parameters_(variableParameters(arguments_)),
      actualSize_(new QCheckBox("Actual size")),
      sheet_(new QGridLayout),
      status_(new Message(Tone::Muted)),
      assets_(std::make_shared<AssetStore>()) {
    setWindowTitle("Variations of " + titleOfStep(document, node_));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(QSize(1300, 900).boundedTo(parent->size() - QSize(60, 60)));
    QStringList labels;
    std::ranges::transform(parameters_, std::back_inserter(labels),
                           [](const Parameter* parameter) { return textOf(parameter->label); });
    for (std::size_t i = 0; i < axes_.size(); ++i) {
        const SheetAxis axis = axes_.at(i) = {new Chooser, new QLineEdit};
        axis.parameter->setObjectName(QString("parameter %1").arg(i + 1));
        axis.values->setObjectName(QString("values %1").arg(i + 1));
        axis.values->setToolTip("The values to try, with commas between");
        // Two numbers make a sheet at once. Anything else waits to be asked for.
        const bool hasSecond = parameters_.size() > 1 && parameters_[1]->kind == ParameterKind::Number &&
                               !parameters_[1]->isRare;
        axis.parameter->offer(i == 0 ? labels : labels + QStringList{"Nothing"},
                              i == 0 || hasSecond ? static_cast<int>(i) : static_cast<int>(labels.size()));
        connect(axis.parameter, &QComboBox::activated, this, &VariationsDialog::suggestValues);
        connect(axis.values, &QLineEdit::editingFinished, this, [this, axis] {
            if (axis.values->isModified()) {
                axis.values->setModified(false);
                restart();
            }
        });
    }
    actualSize_->setToolTip(
        "Show the middle of the view at 1:1, or at the viewer's zoom, in place of the whole picture");
    actualSize_->setChecked(!document.viewRequest().camera.isFitted ||
                            document.stepAt(node_).operation().keywords.find("noise") != std::string::npos);
    connect(actualSize_, &QCheckBox::clicked, this, &VariationsDialog::restart);
    status_->setObjectName("variations status");

    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setWidget(new QWidget);
    scroller->widget()->setLayout(sheet_);
    sheet_->setContentsMargins({});
    sheet_->setSpacing(4);
    sheet_->setAlignment(Qt::AlignCenter);
    auto* column = new QVBoxLayout(this);
    column->addLayout(
        makeRow({makeLabel("Across", Tone::Muted), axes_[0].parameter, axes_[0].values,
                 makeLabel("Down", Tone::Muted), axes_[1].parameter, axes_[1].values, actualSize_},
                8));
    column->addWidget(scroller, 1);
    auto* foot = static_cast<QBoxLayout*>(makeRow({status_, makeButton("Close", [this] { close(); })}));
    foot->setStretch(0, 1);
    column->addLayout(foot);
    connect(&document, &Document::stepsChanged, this, &QDialog::close);

    Evaluation& b = comparisonTarget.side();
    if (!comparisonTarget.isChosen() || !b.isCurrent(shown_) || !b.node(shown_)->result.tensor) {
        suggestValues();
        return;
    }
    b.ask(
        this,
        [tensor = b.node(shown_)->result.tensor](Engine& engine, Inspector& /*inspector*/) {
            return engine.device().valuesOf(*tensor);
        },
        [this](const Tensor& values) {
            expected_ = values;
            suggestValues();
        },
        [this](const QString& /*message*/) { suggestValues(); });
}

void VariationsDialog::suggestValues() {
    const bool hasTwo = axes_[1].parameter->currentIndex() < std::ssize(parameters_) &&
                        axes_[1].parameter->currentIndex() != axes_[0].parameter->currentIndex();
    axes_[0].values->setText(
        valuesAround(arguments_, *parameters_.at(axes_[0].parameter->currentIndex()), hasTwo ? 4 : 6));
    axes_[1].values->setText(
        hasTwo ? valuesAround(arguments_, *parameters_.at(axes_[1].parameter->currentIndex()), 3)
               : QString());
    axes_[1].values->setEnabled(hasTwo);
    restart();
}

void VariationsDialog::layOutCells() {
    // The last sweep changes fastest, so it runs across.
    std::vector<std::string> sweeps;
    for (const SheetAxis& axis : {axes_[1], axes_[0]}) {
        if (axis.values->isEnabled()) {
            sweeps.push_back(fmt::format("{}.{}={}", node_,
                                         parameters_.at(axis.parameter->currentIndex())->key,
                                         axis.values->text().toStdString()));
        }
    }
    const std::vector<SweepPoint> points = pointsOf(sweeps);
    constexpr std::size_t kMostCells = 100;
    if (points.size() > kMostCells) {
        throw UserError(fmt::format("a sheet has at most {} pictures", kMostCells));
    }
    std::vector<Cell> cells;
    for (const SweepPoint& point : points) {
        Cell& cell = cells.emplace_back(Cell{document_->steps()});
        for (const std::string& setting : point.settings) {
            applySetting(setting, cell.steps);
            cell.label = textOf(setting.substr(setting.find('.') + 1)).replace('=', ' ') +
                         (cell.label.isEmpty() ? "" : ", ") + cell.label;
        }
    }
    cells_ = std::move(cells);
    const auto count = static_cast<int>(points.size());
    const int across = sweeps.size() > 1 ? static_cast<int>(pointsOf({sweeps.back()}).size())
                                         : static_cast<int>(std::ceil(std::sqrt(count)));
    const int down = (count + across - 1) / across;
    pictureSize_ = QSize((width() - 44) / across - 24, (height() - 120) / down - 54).expandedTo({180, 100});
    for (int i = 0; i < count; ++i) {
        Cell& cell = cells_[i];
        cell.button = new QToolButton;
        cell.button->setObjectName(QString("variation %1").arg(i));
        cell.button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        cell.button->setProperty("role", "variation");
        cell.button->setIconSize(pictureSize_);
        cell.button->setFixedSize(pictureSize_ + QSize(20, 50));
        cell.button->setText(plainMenuText(cell.label));
        connect(cell.button, &QToolButton::clicked, this, [this, steps = cell.steps] {
            document_->edit("Adopt a variation", steps, node_);
            close();
        });
        sheet_->addWidget(cell.button, i / across, i % across);
    }
}

void VariationsDialog::restart() {
    std::exchange(stop_, {}).request_stop();
    for (const Cell& cell : std::exchange(cells_, {})) {
        delete cell.button;
    }
    try {
        layOutCells();
        drawCell(0);
    } catch (const UserError& error) {
        status_->say(capitalized(error.what()));
    }
}

void VariationsDialog::drawCell(std::size_t index) {
    if (index == cells_.size()) {
        status_->say(expected_ ? "Click a picture to adopt its values. The errors are against B."
                               : "Click a picture to adopt its values.");
        return;
    }
    status_->say(QString("Running %1 of %2…").arg(index + 1).arg(cells_.size()));
    VariationRequest request{document_->input().current(),
                             document_->pipelineTo(shown_),
                             node_,
                             document_->viewRequest().camera,
                             side_->frame(),
                             expected_};
    request.pipeline.steps[node_ - 1] = cells_[index].steps[node_ - 1];
    if (const std::optional<TensorDesc> desc = document_->descAt(shown_); desc && request.camera.isFitted) {
        const Mosaic mosaic(*desc, request.pipeline.view);
        request.camera.center =
            QPointF(static_cast<double>(mosaic.width()), static_cast<double>(mosaic.height())) / 2;
        request.camera.zoom = 1;
    }
    request.camera.isFitted = !actualSize_->isChecked();
    request.camera.size = pictureSize_ * devicePixelRatio();
    const auto present = [this, index, stop = stop_.get_token()](const Variation& drawn, const QString& tip) {
        if (stop.stop_requested()) {
            return;
        }
        QPixmap picture = QPixmap::fromImage(drawn.picture);
        picture.setDevicePixelRatio(devicePixelRatio());
        QToolButton* button = cells_[index].button;
        button->setIcon(picture);
        button->setText(plainMenuText(cells_[index].label + "\n" + drawn.figures));
        button->setToolTip(plainTip(tip));
        drawCell(index + 1);
    };
    side_->ask(
        this,
        [request, assets = assets_, stop = stop_.get_token()](Engine& engine, Inspector& inspector) {
            return drawVariation(request, engine, inspector, *assets, stop);
        },
        [present](const Variation& drawn) { present(drawn, {}); },
        [present](const QString& message) {
            present({{}, "cannot run"}, capitalized(inWindowTerms(message)));
        });
}

}  // namespace tl::ui
