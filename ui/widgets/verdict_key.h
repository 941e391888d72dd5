#pragma once

#include <QWidget>

#include "core/compare/difference.h"

namespace tl::ui {

void drawVerdictDot(QPainter& painter, const QPointF& center, Verdict verdict);

/// Verdicts in a row, each with its dot.
class VerdictKey : public QWidget {
public:
    VerdictKey();

    void setVerdicts(const std::vector<Verdict>& verdicts);
    const std::vector<Verdict>& verdicts() const { return verdicts_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<Verdict> verdicts_;
};

}  // namespace tl::ui
