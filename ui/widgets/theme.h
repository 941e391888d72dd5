#pragma once

#include <QColor>
#include <QFont>
#include <array>

class QIcon;

namespace tl::ui {

enum class Theme { Dark, Light };

struct Colors {
    /// Backgrounds: of docks, of cards on them, behind pictures and plots, and of what is typed into.
    QColor panel, card, well, field;
    QColor control, hover, border, fieldEdge;
    QColor text, muted, faint;
    QColor accent, tint, warning, error;
    /// Red, green and blue, as lines of a plot.
    std::array<QColor, 3> channels;
    /// For devices shown together. The first is the accent.
    std::array<QColor, 4> sides;
    /// In the order of Verdict.
    std::array<QColor, 3> verdicts;
};

const Colors& colors();
/// Restyles the whole application.
void applyTheme(Theme theme);

QIcon iconNamed(const char* name);
QIcon dotIcon(const QColor& color);
QFont smallFont();
QFont headingFont();
QColor withOpacity(QColor color, float opacity);

}  // namespace tl::ui
