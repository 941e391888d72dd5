#pragma once

#include <QScrollArea>

class QLabel;

namespace tl::ui {

class Document;
class Side;
class TimingBars;

/// The times of the live run, with a bar in each row for each side.
class TimingsPanel : public QScrollArea {
public:
    TimingsPanel(const Document& document, std::vector<const Side*> sides);

    /// Compile time and the copy rate, for the dock's title.
    QLabel* aside() const { return aside_; }
    QSize sizeHint() const override { return {600, 158}; }

private:
    void refresh();

    const Document* document_;
    std::vector<const Side*> sides_;
    QLabel* aside_;
    TimingBars* bars_;
};

}  // namespace tl::ui
