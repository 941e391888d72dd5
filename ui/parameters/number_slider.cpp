#include "ui/parameters/number_slider.h"

#include <QMouseEvent>
#include <QSlider>
#include <cmath>

#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr int kPositions = 1000;

class DragSlider : public QSlider {
public:
    explicit DragSlider(Document& document) : QSlider(Qt::Horizontal), document_(&document) {
        setFocusPolicy(Qt::StrongFocus);
    }

protected:
    void mousePressEvent(QMouseEvent* event) override {
        document_->beginDrag();
        QSlider::mousePressEvent(event);
    }
    void mouseReleaseEvent(QMouseEvent* event) override {
        QSlider::mouseReleaseEvent(event);
        document_->endDrag();
    }
    void hideEvent(QHideEvent* /*event*/) override {
        if (isSliderDown()) {
            document_->endDrag();
        }
    }
    void wheelEvent(QWheelEvent* event) override {
        if (hasFocus()) {
            QSlider::wheelEvent(event);
        } else {
            event->ignore();
        }
    }

private:
    Document* document_;
};

/// The largest power of ten that still gives a hundred steps.
double stepFor(const Interval& span) {
    return span.width() > 0 ? std::pow(10, std::floor(std::log10(span.width() / 100))) : 1;
}

}  // namespace

QSlider* makeDragSlider(Document& document) {
    return new DragSlider(document);
}

NumberEdit* makeNumberEdit(const Binding& binding, const QString& caption) {
    auto* edit = new NumberEdit(caption);
    edit->setStep(binding.parameter->isWhole ? 1 : 0.01);
    edit->setAccessibleName(textOf(binding.parameter->label) + " " + caption);
    edit->onRefusal = binding.report;
    return edit;
}

NumberSlider::NumberSlider(const Binding& binding)
    : parameter_(binding.parameter),
      slider_(new DragSlider(*binding.document)),
      edit_(makeNumberEdit(binding)) {
    setLayout(makeRow({slider_, edit_}, 10));
    slider_->setAccessibleName(textOf(parameter_->label));
    edit_->onCommit = [binding](std::optional<double> value) { binding.set(value); };
    connect(slider_, &QSlider::valueChanged, this, [this, binding](int at) { binding.set(valueAt(at)); });
}

void NumberSlider::present(std::optional<double> value, const FieldState& state) {
    edit_->setValue(state.isDerived ? std::nullopt : value);
    edit_->setFallback(state.isDerived ? value : std::nullopt);
    if (!value) {
        edit_->setPlaceholderText(state.slider ? "auto" : textOf(parameter_->whenAbsent));
    }
    slider_->setVisible(state.slider.has_value());
    edit_->setSizePolicy(state.slider ? QSizePolicy::Fixed : QSizePolicy::Expanding, QSizePolicy::Fixed);
    if (!state.slider || slider_->isSliderDown()) {
        return;
    }
    span_ = *state.slider;
    edit_->setStep(parameter_->isWhole ? 1 : stepFor(span_));
    const bool hasFewValues = parameter_->isWhole && !isLogarithmic() && span_.width() < kPositions;
    const QSignalBlocker quiet(slider_);
    slider_->setRange(0, hasFewValues ? static_cast<int>(span_.width()) : kPositions);
    slider_->setSingleStep(hasFewValues ? 1 : kPositions / 100);
    slider_->setPageStep(std::max(1, slider_->maximum() / 10));
    // Keys would get stuck if the handle snapped back to the rounded value's place.
    if (value != valueAt(slider_->value())) {
        slider_->setValue(positionOf(value.value_or(span_.low)));
    }
}

bool NumberSlider::isLogarithmic() const {
    return parameter_->isLogarithmic && span_.low > 0;
}

double NumberSlider::valueAt(int position) const {
    const double share = static_cast<double>(position) / std::max(1, slider_->maximum());
    const double exact = isLogarithmic() ? span_.low * std::pow(span_.high / span_.low, share)
                                         : span_.low + share * span_.width();
    const double step = parameter_->isWhole ? 1 : stepFor(isLogarithmic() ? Interval{0, 3 * exact} : span_);
    const double rounded = parseNumber(formatNumber(std::round(exact / step) * step, 12)).value_or(exact);
    return std::clamp(rounded, span_.low, span_.high);
}

int NumberSlider::positionOf(double value) const {
    if (span_.width() <= 0) {
        return 0;
    }
    value = std::clamp(value, span_.low, span_.high);
    const double share = isLogarithmic() ? std::log(value / span_.low) / std::log(span_.high / span_.low)
                                         : (value - span_.low) / span_.width();
    return static_cast<int>(std::lround(share * slider_->maximum()));
}

}  // namespace tl::ui
