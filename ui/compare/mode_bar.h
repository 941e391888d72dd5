#pragma once

#include <QWidget>

class QAction;
class QMenu;
class QSlider;

namespace tl::ui {

class Chooser;
class ComparisonTarget;

enum class CompareMode { A, B, SideBySide, Wipe, Flicker, Difference };

/// The row above the picture while there is a B: how to show the two, the map's gain, and a file's layout.
class ModeBar : public QWidget {
    Q_OBJECT
public:
    explicit ModeBar(ComparisonTarget& comparisonTarget);

    /// A, where there is no B.
    CompareMode mode() const;
    double gain() const;
    void fillMenu(QMenu& menu) const;

signals:
    void changed();

private:
    void refresh();
    void offerLayouts();

    ComparisonTarget* target_;
    CompareMode mode_ = CompareMode::SideBySide;
    QList<QAction*> modes_;
    QSlider* gain_;
    QWidget* gainGroup_;
    Chooser* layout_;
};

}  // namespace tl::ui
