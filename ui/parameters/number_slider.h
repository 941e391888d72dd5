#pragma once

#include "ui/parameters/field.h"

class QSlider;

namespace tl::ui {

class NumberEdit;

/// A field for a number of the bound parameter, which reports text that is not one.
NumberEdit* makeNumberEdit(const Binding& binding, const QString& caption = {});

/// Each press of the mouse on it is one undo step.
QSlider* makeDragSlider(Document& document);

/// A slider joined to a number field. Any value can be typed, also one beyond the slider's ends.
class NumberSlider : public QWidget {
public:
    explicit NumberSlider(const Binding& binding);
    void present(std::optional<double> value, const FieldState& state);

private:
    bool isLogarithmic() const;
    double valueAt(int position) const;
    int positionOf(double value) const;

    const Parameter* parameter_;
    Interval span_;
    QSlider* slider_;
    NumberEdit* edit_;
};

}  // namespace tl::ui
