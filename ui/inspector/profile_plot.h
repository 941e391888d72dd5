#pragma once

#include <QWidget>

#include "ui/evaluation/inspection_results.h"

class QPainterPath;

namespace tl::ui {

/// The values along a line: A's drawn solid, and B's dashed. The pointer reads them.
class ProfilePlot : public QWidget {
public:
    ProfilePlot();

    /// `b` may be null.
    void setProfiles(std::shared_ptr<const LineProfile> a, std::shared_ptr<const LineProfile> b,
                     bool areCurrent);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRectF plot() const { return QRectF(rect()).adjusted(6, 20, -6, -6); }
    Interval valueRange() const;
    QPainterPath pathOf(const std::vector<double>& values, const Interval& range) const;
    QString caption(const Interval& range) const;

    std::array<std::shared_ptr<const LineProfile>, 2> sides_;
    bool areCurrent_ = false;
    std::optional<std::size_t> hovered_;
};

}  // namespace tl::ui
