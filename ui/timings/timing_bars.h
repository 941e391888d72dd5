#pragma once

#include <QWidget>
#include <optional>

#include "core/tensor/dtype.h"

namespace tl {
struct Throughput;
}

namespace tl::ui {

struct Bar {
    /// Nothing leaves the line without a bar.
    std::optional<double> ms;
    /// The fastest and slowest of repeated runs.
    std::optional<Interval> spread;
    /// Not measured in this run: cached, or about parameters that have since moved.
    bool isFaint = false;
    /// Written after the bar.
    QString note;
    QString rate;
    QString schedule;
};

/// One device's bar for each row.
struct Series {
    QString name;
    std::vector<Bar> bars;
};

/// "21.3 GB/s · 86% of copy", or GFLOP/s where arithmetic is the limit. A copy rate of 0 is unknown.
QString rateText(const Throughput& throughput, double copyRate);

/// Times of any number of devices, on one logarithmic axis.
class TimingBars : public QWidget {
public:
    TimingBars();
    void setBars(const QStringList& rowNames, const std::vector<Series>& series);
    const std::vector<Series>& series() const { return series_; }
    /// Two series then share each line, as thin bars with their figures side by side.
    void setPairsShareLines(bool share) { pairsShareLines_ = share; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    /// The left edges of the columns after the names. Those past the widget's width are left out.
    struct Columns {
        double plot = 0;
        double ms = 0;
        double rate = 0;
        double schedule = 0;
    };

    bool isPaired() const { return pairsShareLines_ && series_.size() == 2; }
    int headingHeight() const;
    int lineHeight() const;
    int rowHeight() const;
    Columns columns() const;
    double xOf(double ms, const Columns& at) const;
    void paintAxis(QPainter& painter, const Columns& at) const;
    void paintBar(QPainter& painter, const Columns& at, const Bar& bar, double top,
                  const QColor& color) const;

    void paintPair(QPainter& painter, const Columns& at, int row) const;

    QStringList rowNames_;
    std::vector<Series> series_;
    /// Powers of ten.
    Interval decades_;
    bool pairsShareLines_ = false;
};

}  // namespace tl::ui
