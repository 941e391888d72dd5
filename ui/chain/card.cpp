#include "ui/chain/card.h"

#include <QAbstractButton>
#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>
#include <QPushButton>
#include <QToolTip>
#include <QVBoxLayout>

#include "core/io/onnx/model_file.h"
#include "core/measure/benchmark.h"
#include "ui/chain/source_editor.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/parameters/step_editor.h"
#include "ui/parameters/wiring_editor.h"
#include "ui/timings/timing_bars.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/file_drop.h"
#include "ui/widgets/repaint.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/verdict_key.h"

namespace tl::ui {
namespace {

constexpr QRectF kThumbnail(8, 8, 66, 44);
constexpr int kTextLeft = 84;
constexpr int kMargin = 10;

class Switch : public QAbstractButton {
public:
    explicit Switch(QWidget* parent) : QAbstractButton(parent) {
        setObjectName("switch");
        setCheckable(true);
        setFixedSize(30, 18);
        setFocusPolicy(Qt::TabFocus);
        setCursor(Qt::PointingHandCursor);
        setToolTip("Switch this step on or off");
        setAccessibleName("Step is on");
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(hasFocus() ? QPen(colors().text) : QPen(Qt::NoPen));
        painter.setBrush(isChecked() ? colors().accent : colors().faint);
        painter.drawRoundedRect(QRectF(1, 1, 28, 16), 8, 8);
        painter.setPen(Qt::NoPen);
        painter.setBrush(Qt::white);
        painter.drawEllipse(QPointF(isChecked() ? 21 : 9, 9), 6, 6);
    }
};

void discard(QWidget& widget) {
    // Losing the focus would commit half-typed text to whichever step is here now.
    for (QLineEdit* edit : widget.findChildren<QLineEdit*>()) {
        edit->setModified(false);
    }
    widget.hide();
    widget.deleteLater();
}

/// A user's kernel is also placed against the device's copy rate.
QString findingText(const Evaluation& side, int node) {
    const Result& result = side.node(node)->result;
    QString text = capitalized(textOf(result.finding)).replace("; ", "\n").replace(": ", ":\n");
    const ChainStep* step = node > 0 ? &side.report()->snapshot->chain.steps[node - 1] : nullptr;
    if (step != nullptr && step->operation->runsUsersCode && step->computation && result.ms > 0) {
        text += "\n" +
                rateText(Throughput::of(*step->computation, result.ms), side.report()->copyRate.value_or(0));
    }
    return text;
}

}  // namespace

Card::Card(Document& document, const Evaluation& side, const ComparisonRunner& comparisons, int node)
    : document_(&document),
      side_(&side),
      comparisons_(&comparisons),
      node_(node),
      finding_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      warning_(new Message(Tone::Warning)),
      divergence_(new Message(Tone::Error)),
      mend_(makeButton({}, [this] { document_->applyRemedy(node_, Remedy(*remedy_)); })),
      body_(new QVBoxLayout(this)) {
    setObjectName(QString("card %1").arg(node));
    setAttribute(Qt::WA_Hover);
    error_->setObjectName("error");
    warning_->setObjectName("warning");
    divergence_->setObjectName("divergence");
    finding_->setObjectName("finding");
    for (Message* message : {error_, divergence_, finding_, warning_}) {
        message->setFont(smallFont());
        body_->addWidget(message);
    }
    mend_->setObjectName("remedy");
    body_->insertWidget(1, mend_, 0, Qt::AlignLeft);
    if (node > 0) {
        acceptFileDrops(
            *this, [this] { return document_->stepAt(node_).operation().mostInputs != 1; },
            [this](const std::filesystem::path& path) { takeFile(path); });
        switch_ = new Switch(this);
        connect(switch_, &QAbstractButton::clicked, this,
                [this](bool isOn) { document_->setEnabled(node_, isOn); });
    }
}

bool Card::awaitsEditor() const {
    return editor_ == nullptr && document_->selected() == node_;
}

void Card::refresh(bool opensEditor) {
    if (switch_) {
        switch_->setChecked(isSwitchedOn());
    }
    updateUnhurriedly(*this);
    // A card above the one that is being edited must not change its height, or the slider would move.
    if (document_->isDragging() && node_ < document_->selected()) {
        return;
    }
    error_->say(capitalized(side_->faultAt(node_)));
    const NodeStatus* report = side_->node(node_);
    finding_->say(report != nullptr && side_->obstacleAt(node_).isEmpty() ? findingText(*side_, node_)
                                                                          : QString());
    finding_->setEnabled(side_->isCurrent(node_));
    const ChainStep* prepared = document_->preparedStep(node_);
    remedy_ = prepared ? prepared->remedy : nullptr;
    mend_->setVisible(remedy_ != nullptr);
    if (remedy_) {
        QStringList texts;
        std::ranges::transform(remedy_->texts, std::back_inserter(texts), textOf);
        mend_->setText(plainMenuText((remedy_->kind == Remedy::Kind::InsertSteps ? "Insert " : "Set ") +
                                     texts.join(",\n")));
    }
    warning_->say(warningText());
    divergence_->say(divergenceText());
    refreshEditor(opensEditor);
    const bool hasBody = editor_ != nullptr || !error_->isHidden() || !warning_->isHidden() ||
                         !divergence_->isHidden() || !finding_->isHidden();
    body_->setContentsMargins(kMargin, kHeaderHeight, kMargin, hasBody ? 8 : 0);
    setAccessibleName(title());
}

void Card::takeFile(const std::filesystem::path& path) {
    const Step& step = document_->stepAt(node_);
    if (isModelFile(path)) {
        document_->select(node_);
        document_->addModel(path);
    } else if (step.isModel() && path.extension() == ".txt") {
        document_->setValue(node_, step.operation().parameter("labels"), Asset{path});
    } else if (const std::size_t most = step.operation().mostInputs; most > 0) {
        document_->loadInput(node_, std::clamp<std::size_t>(step.from().size(), 1, most - 1), {path});
    } else {
        document_->setValue(node_, step.operation().parameter("file"), Asset{path});
    }
}

void Card::retire() {
    if (editor_ != nullptr) {
        discard(*std::exchange(editor_, nullptr));
    }
    hide();
}

void Card::refreshEditor(bool opensEditor) {
    const bool isSelected = document_->selected() == node_;
    const Operation* operation = node_ > 0 ? &document_->stepAt(node_).operation() : nullptr;
    if (editor_ != nullptr && (!isSelected || operation != editedOperation_)) {
        discard(*std::exchange(editor_, nullptr));
        update();
    }
    if (opensEditor && awaitsEditor()) {
        editedOperation_ = operation;
        editor_ = node_ > 0 ? static_cast<QWidget*>(new StepEditor(*document_, *side_, node_))
                            : new SourceEditor(*document_);
        editor_->setObjectName("editor");
        // Messages come and go below it, where they move no slider.
        body_->insertWidget(0, editor_);
    }
}

bool Card::isSwitchedOn() const {
    return node_ == 0 || document_->stepAt(node_).isEnabled();
}

QString Card::title() const {
    if (node_ > 0) {
        return titleOfStep(*document_, node_);
    }
    const Input* input = document_->input().current().get();
    if (input == nullptr) {
        return "Loading…";
    }
    return input->isSample() ? textOf(titleOfSample(input->file.path))
                             : pathText(input->file.path.filename());
}

QString Card::outputText() const {
    if (!isSwitchedOn()) {
        return "switched off";
    }
    if (const std::optional<TensorDesc> desc = document_->descAt(node_)) {
        const bool showsLayout = node_ == 0;
        return textOf(formatShape(desc->shape())) + "  " + textOf(nameOf(desc->dtype)) +
               (showsLayout ? "  " + textOf(desc->layout.name()) : QString());
    }
    if (side_->obstacleAt(node_).isEmpty()) {
        return {};
    }
    return error_->isHidden() ? "waits for an earlier step" : "cannot run";
}

QString Card::timeText() const {
    const NodeStatus* report = side_->node(node_);
    const bool isTimed = node_ > 0 && isSwitchedOn() && report != nullptr && document_->descAt(node_) &&
                         report->result.deviceError.empty() && report->result.ms > 0;
    return isTimed ? formatMs(report->result.ms) + " ms" : QString();
}

QString Card::warningText() const {
    const NodeStatus* report = side_->node(node_);
    if (report == nullptr || !isSwitchedOn() || !side_->obstacleAt(node_).isEmpty()) {
        return {};
    }
    QStringList lines;
    if (!report->result.fallback.empty()) {
        lines.append(capitalized(textOf(report->result.fallback)));
    }
    if (const NodeStatus* other = comparisons_->comparisonTarget().origin()
                                      ? comparisons_->comparisonTarget().side().node(node_)
                                      : nullptr) {
        for (const std::string& note : {other->result.fallback, other->result.deviceError}) {
            if (!note.empty()) {
                lines.append("B: " + textOf(note));
            }
        }
    }
    for (const Note& note : report->notes) {
        lines.append(capitalized(textOf(note.text)));
    }
    return lines.join('\n');
}

QString Card::divergenceText() const {
    const StepVerdict* judgement = comparisons_->judgement(node_);
    if (judgement == nullptr || judgement->own.verdict() != Verdict::Different ||
        comparisons_->firstDivergentNode() != node_) {
        return {};
    }
    const Difference& own = judgement->own;
    return QString("The first step that diverges: %1, by up to %2.")
        .arg(countOf(own.beyondTolerance, "value"), formatNumber(own.maxAbs, 4));
}

QString Card::tip() const {
    QStringList lines;
    if (node_ > 0) {
        lines << QString("Step %1: %2").arg(node_).arg(textOf(document_->stepAt(node_).operation().help));
    } else if (const Input* input = document_->input().current().get()) {
        lines << (input->isSample() ? title() : textOf(input->file.text()));
    }
    if (const std::optional<TensorDesc> desc = document_->descAt(node_)) {
        lines << textOf(desc->text()) + ", " + formatBytes(desc->byteCount());
    }
    if (const StepVerdict* judgement = comparisons_->judgement(node_)) {
        lines << "Against B, run alone: " + textOf(nameOf(judgement->own.verdict()));
    }
    return plainTip(lines.join('\n'));
}

bool Card::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), help->y() < kHeaderHeight ? tip() : QString(), this);
        return true;
    }
    if (event->type() == QEvent::Resize && switch_ != nullptr) {
        switch_->move(width() - kMargin - switch_->width() + 1, 11);
    }
    return QWidget::event(event);
}

void Card::paintThumbnail(QPainter& painter) const {
    painter.save();
    QPainterPath frame;
    frame.addRoundedRect(kThumbnail, 4, 4);
    painter.fillPath(frame, colors().panel);
    const NodeStatus* report = side_->node(node_);
    if (report != nullptr && !report->thumbnail.isNull() && side_->obstacleAt(node_).isEmpty()) {
        const bool isCurrent = side_->isCurrent(node_) && report->thumbnailKey == report->result.key;
        painter.setOpacity(isCurrent && isSwitchedOn() ? 1 : 0.4);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.setClipPath(frame);
        painter.drawImage(kThumbnail, report->thumbnail);
    }
    painter.restore();
}

void Card::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setOpacity(isDragged_ ? 0.35 : 1);
    QColor edge = underMouse() ? colors().faint : colors().fieldEdge;
    if (document_->selected() == node_) {
        edge = colors().accent;
    }
    painter.setPen(error_->isHidden() ? edge : colors().error);
    painter.setBrush(colors().card);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
    paintThumbnail(painter);
    if (document_->pinned() == node_) {
        painter.setPen(Qt::NoPen);
        painter.drawEllipse(QRect(4, 4, 22, 22));
        iconNamed("pin").paint(&painter, 7, 7, 16, 16);
    }

    const int room = width() - kTextLeft - kMargin;
    int titleRoom = room - (switch_ ? switch_->width() + 6 : 0);
    if (const StepVerdict* judgement = comparisons_->judgement(node_)) {
        titleRoom -= 14;
        drawVerdictDot(painter, QPointF(kTextLeft + titleRoom + 8, 20), judgement->own.verdict());
    }
    painter.setFont(headingFont());
    painter.setPen(isSwitchedOn() ? colors().text : colors().muted);
    painter.drawText(QRect(kTextLeft, 10, titleRoom, 20), Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(title(), Qt::ElideMiddle, titleRoom));

    painter.setFont(smallFont());
    const QRect line(kTextLeft, 31, room, 20);
    const QString time = timeText();
    const int outputRoom = room - static_cast<int>(figuresWidth(painter.fontMetrics(), time + " "));
    painter.setPen(colors().muted);
    painter.drawText(line, Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(outputText(), Qt::ElideLeft, outputRoom));
    painter.setPen(side_->isCurrent(node_) ? colors().muted : colors().faint);
    drawFigures(painter, line, Qt::AlignRight, time);
}

void Card::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && event->position().y() < kHeaderHeight) {
        pressedAt_ = event->pos();
    } else if (event->button() == Qt::RightButton) {
        document_->select(node_);
    }
}

void Card::mouseMoveEvent(QMouseEvent* event) {
    if (!pressedAt_ || node_ == 0) {
        return;
    }
    if (isDragged_ || (event->pos() - *pressedAt_).manhattanLength() >= QApplication::startDragDistance()) {
        onDrag(mapToGlobal(event->pos()));
        isDragged_ = true;
        setCursor(Qt::ClosedHandCursor);
        update();
    }
}

void Card::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !std::exchange(pressedAt_, std::nullopt)) {
        return;
    }
    unsetCursor();
    update();
    // Selecting on the press would open the editor and move the cards from under a drag.
    if (std::exchange(isDragged_, false)) {
        onDrop(mapToGlobal(event->pos()));
    } else {
        document_->select(node_);
    }
}

}  // namespace tl::ui
