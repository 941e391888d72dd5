#include "ui/widgets/figure_table.h"

#include <QPainter>
#include <numeric>

#include "ui/widgets/figures.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kRowHeight = 22;
constexpr double kGutter = 8;

std::vector<double> columnWidths(const FigureTable::Rows& rows, const QFontMetricsF& metrics) {
    std::vector<double> widths(rows.front().size());
    for (const QStringList& row : rows) {
        for (int column = 0; column < row.size(); ++column) {
            widths[column] =
                std::max(widths[column], figuresWidth(metrics, row[column]) + (column > 0 ? kGutter : 0));
        }
    }
    return widths;
}

}  // namespace

void FigureTable::setRows(const Rows& rows) {
    setFixedHeight(std::max(reserved_, static_cast<int>(rows.size())) * kRowHeight);
    if (std::exchange(rows_, rows) != rows) {
        update();
    }
}

void FigureTable::reserveRows(int count) {
    reserved_ = count;
    setRows(Rows(rows_));
}

void FigureTable::paintEvent(QPaintEvent* /*event*/) {
    if (rows_.isEmpty()) {
        return;
    }
    QFont type = font();
    std::vector<double> widths;
    for (int size = type.pixelSize(); size >= 9; --size) {
        type.setPixelSize(size);
        widths = columnWidths(rows_, QFontMetricsF(type));
        if (std::reduce(widths.begin(), widths.end()) <= width()) {
            break;
        }
    }
    // Equal columns hold still as numbers change; unequal ones are for when those do not fit.
    const auto count = static_cast<double>(widths.size() - 1);
    const double equal = (width() - widths.front()) / count;
    const bool areEqual = *std::max_element(widths.begin() + 1, widths.end()) <= equal;
    const double spare = (width() - std::reduce(widths.begin(), widths.end())) / count;

    QPainter painter(this);
    painter.setFont(type);
    for (int row = 0; row < rows_.size(); ++row) {
        QRectF box(0, row * kRowHeight, widths.front(), kRowHeight);
        painter.setPen(colors().muted);
        drawFigures(painter, box, Qt::AlignLeft, rows_[row].front());
        painter.setPen((row == 0 && hasHeadings_) || !isEnabled() ? colors().muted : colors().text);
        for (int column = 1; column < rows_[row].size(); ++column) {
            box = {box.right(), box.top(), areEqual ? equal : widths[column] + spare, kRowHeight};
            drawFigures(painter, box, Qt::AlignRight, rows_[row][column]);
        }
    }
}

}  // namespace tl::ui
