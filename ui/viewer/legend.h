#pragma once

#include <QWidget>

namespace tl {
struct Statistics;
}

namespace tl::ui {

class Side;
struct Frame;

/// The strip below the picture: a colour bar with its range, and whatever the picture does not show as it is.
class Legend : public QWidget {
public:
    explicit Legend(const Side& side);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    /// These return where they ended.
    double paintColorBar(QPainter& painter, const Frame& frame) const;
    double paintNonFinite(QPainter& painter, const Statistics& whole, double left) const;
    double write(QPainter& painter, double left, const QString& text) const;

    const Side* side_;
};

}  // namespace tl::ui
