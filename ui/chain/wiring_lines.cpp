#include "ui/chain/wiring_lines.h"

#include <QEvent>
#include <QPainter>
#include <QPainterPath>
#include <cmath>

#include "core/pipeline/wiring.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

/// A line enters a card above its anchor, and leaves it below.
constexpr double kPortOffset = 8;

std::vector<WiringLines::Line> linesOf(const std::vector<Step>& steps) {
    std::vector<WiringLines::Line> lines(steps.size() + 1);
    bool isStraight = true;
    for (int node = 1; node <= std::ssize(steps); ++node) {
        const std::vector<int> inputs = knownInputNodesOf(steps, node);
        isStraight = isStraight && inputs == std::vector{node - 1};
        for (const int source : inputs) {
            lines[source].source = source;
            lines[source].readers.push_back(node);
        }
    }
    std::erase_if(lines, [=](const WiringLines::Line& line) { return isStraight || line.readers.empty(); });

    // Short lines get the inner lanes, so that few cross.
    std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.readers.back() - line.source; });
    for (auto line = lines.begin(); line != lines.end(); ++line) {
        const auto blocks = [&](const WiringLines::Line& other) {
            return other.lane == line->lane && other.source < line->readers.back() &&
                   line->source < other.readers.back();
        };
        while (std::any_of(lines.begin(), line, blocks)) {
            ++line->lane;
        }
    }
    return lines;
}

}  // namespace

WiringLines::WiringLines(std::function<QPoint(int)> anchorOf) : anchorOf_(std::move(anchorOf)) {
    setObjectName("wiring");
}

void WiringLines::present(const std::vector<Step>& steps, int selected) {
    const bool hadLines = !lines_.empty();
    lines_ = linesOf(steps);
    laneCount_ = lines_.empty() ? 0 : std::ranges::max(lines_, {}, &Line::lane).lane + 1;
    selected_ = selected;
    if (hadLines || !lines_.empty()) {
        update(0, 0, anchorOf_(0).x() + marginWidth() + 1, height());
    }
}

double WiringLines::laneWidth() const {
    return std::min(6.0, 36.0 / std::max(1, laneCount_));
}

int WiringLines::marginWidth() const {
    return static_cast<int>(std::ceil(laneCount_ * laneWidth()));
}

bool WiringLines::event(QEvent* event) {
    // The cards move when one of them opens or closes.
    if (event->type() == QEvent::LayoutRequest && !lines_.empty()) {
        update();
    }
    return QWidget::event(event);
}

void WiringLines::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    // The lines into the selected step are drawn last, on top of the others.
    for (const bool isHighlighted : {false, true}) {
        painter.setPen(QPen(isHighlighted ? colors().accent : colors().faint, 1.5));
        for (const Line& line : lines_) {
            const QPointF from = QPointF(anchorOf_(line.source)) + QPointF(0, kPortOffset);
            const double x = from.x() - (line.lane + 1) * laneWidth() - 1.5;
            for (const int reader : line.readers) {
                if ((reader == selected_) != isHighlighted) {
                    continue;
                }
                constexpr double kCorner = 6;
                const QPointF to = QPointF(anchorOf_(reader)) - QPointF(0, kPortOffset);
                QPainterPath path(from);
                path.lineTo(x + kCorner, from.y());
                path.quadTo(x, from.y(), x, from.y() + kCorner);
                path.lineTo(x, to.y() - kCorner);
                path.quadTo(x, to.y(), x + kCorner, to.y());
                path.lineTo(to);
                painter.drawPath(path);
                painter.drawEllipse(to - QPointF(1, 0), 1.5, 1.5);
            }
        }
    }
}

}  // namespace tl::ui
