#pragma once

#include <QWidget>

namespace tl::ui {

/// Numbers in right-aligned columns, under a row of headings and beside a column of names.
class FigureTable : public QWidget {
public:
    using Rows = QList<QStringList>;

    /// The first row and the first column are the headings. A table that is too wide gets smaller type.
    void setRows(const Rows& rows);
    const Rows& rows() const { return rows_; }
    /// Keeps room for this many rows, so that what is below holds still.
    void reserveRows(int count);
    void setHasHeadings(bool hasHeadings) { hasHeadings_ = hasHeadings; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Rows rows_;
    int reserved_ = 0;
    bool hasHeadings_ = true;
};

}  // namespace tl::ui
