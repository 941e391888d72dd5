#pragma once

#include <QWidget>
#include <functional>

namespace tl {
class Step;
}

namespace tl::ui {

/// What the cards lie on. Once a chain branches, it draws a line in its left margin from each result to the
/// steps that read it, as a git log does.
class WiringLines : public QWidget {
public:
    /// One result's way down the margin.
    struct Line {
        int source = 0;
        std::vector<int> readers;
        /// Counted from the cards outwards.
        int lane = 0;
    };

    /// `anchorOf` gives the place on a node's card where its lines end.
    explicit WiringLines(std::function<QPoint(int node)> anchorOf);

    void present(const std::vector<Step>& steps, int selected);
    /// Empty where every step reads only the one before it.
    const std::vector<Line>& lines() const { return lines_; }
    /// The room that the lines take, beyond the usual margin.
    int marginWidth() const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    double laneWidth() const;

    std::function<QPoint(int)> anchorOf_;
    std::vector<Line> lines_;
    int laneCount_ = 0;
    int selected_ = 0;
};

}  // namespace tl::ui
