#include "ui/widgets/theme.h"

#include <QApplication>
#include <QFile>
#include <QIcon>
#include <QPainter>
#include <QProxyStyle>

namespace tl::ui {
namespace {

const Colors kDark{
    .panel = 0x1d1f23,
    .card = 0x272a30,
    .well = 0x131417,
    .field = 0x15161a,
    .control = 0x30343b,
    .hover = 0x3e434c,
    .border = 0x33363d,
    .fieldEdge = 0x2c2f35,
    .text = 0xe6e8eb,
    .muted = 0x969ca6,
    .faint = 0x646a74,
    .accent = 0x4d9fff,
    .tint = 0x25405f,
    .warning = 0xf0b45a,
    .error = 0xff8080,
    .channels = {0xff6b6b, 0x5ccb84, 0x5aa7ff},
    .sides = {0x4d9fff, 0xf5a04a, 0x5ccb84, 0xc58af9},
    .verdicts = {0x5ccb84, 0xf0b45a, 0xff6b6b},
};

const Colors kLight{
    .panel = 0xf1f2f4,
    .card = 0xffffff,
    .well = 0xfafafb,
    .field = 0xfafafb,
    .control = 0xe3e5e9,
    .hover = 0xd2d6dc,
    .border = 0xd5d8de,
    .fieldEdge = 0xd5d8de,
    .text = 0x1b1e23,
    .muted = 0x5f6672,
    .faint = 0xa0a6b0,
    .accent = 0x1a6fe0,
    .tint = 0xd3e4fb,
    .warning = 0x9a5b00,
    .error = 0xc42b2b,
    .channels = {0xd93636, 0x1d9550, 0x1a6fe0},
    .sides = {0x1a6fe0, 0xe07b12, 0x1d9550, 0x8e44d6},
    .verdicts = {0x1d9550, 0xd98a00, 0xd93636},
};

const Colors* current = &kDark;

class QuietStyle : public QProxyStyle {
public:
    QuietStyle() : QProxyStyle("Fusion") {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* extra) const override {
        switch (hint) {
        case SH_Slider_AbsoluteSetButtons: return Qt::LeftButton;
        case SH_UnderlineShortcut:
        case SH_EtchDisabledText:
        case SH_DialogButtonBox_ButtonsHaveIcons: return 0;
        default: return QProxyStyle::styleHint(hint, option, widget, extra);
        }
    }
};

QPalette paletteFor(const Colors& c) {
    QPalette palette(c.text, c.control, c.hover, c.border, c.border, c.text, c.text, c.field, c.panel);
    palette.setColor(QPalette::AlternateBase, c.card);
    palette.setColor(QPalette::Highlight, c.accent);
    palette.setColor(QPalette::HighlightedText, c.well);
    palette.setColor(QPalette::PlaceholderText, c.muted);
    palette.setColor(QPalette::Link, c.accent);
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, c.faint);
    }
    return palette;
}

QString styleSheetFor(const Colors& c) {
    QFile file(":/style.qss");
    file.open(QIODevice::ReadOnly);
    QString sheet = file.readAll();
    // A name comes before any name that it starts with.
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"$panel", c.panel}, {"$card", c.card},       {"$well", c.well},   {"$fieldEdge", c.fieldEdge},
        {"$field", c.field}, {"$control", c.control}, {"$hover", c.hover}, {"$border", c.border},
        {"$text", c.text},   {"$muted", c.muted},     {"$faint", c.faint}, {"$accent", c.accent},
        {"$tint", c.tint},   {"$warning", c.warning}, {"$error", c.error}};
    for (const auto& [name, color] : names) {
        sheet.replace(name, color.name());
    }
    return sheet;
}

}  // namespace

const Colors& colors() {
    return *current;
}

void applyTheme(Theme theme) {
    current = theme == Theme::Dark ? &kDark : &kLight;
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle(new QuietStyle);
        QFont font(QStringList{"Inter", "DejaVu Sans"});
        font.setPixelSize(13);
        QApplication::setFont(font);
    }
    QApplication::setPalette(paletteFor(*current));
    qApp->setStyleSheet(styleSheetFor(*current));
}

QIcon iconNamed(const char* name) {
    return QIcon(QString(":/icons/%1.svg").arg(name));
}

QIcon dotIcon(const QColor& color) {
    QPixmap pixmap(48, 48);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawEllipse(12, 12, 24, 24);
    painter.end();
    return pixmap;
}

QFont smallFont() {
    QFont font = QApplication::font();
    font.setPixelSize(12);
    return font;
}

QFont headingFont() {
    QFont font = QApplication::font();
    font.setWeight(QFont::DemiBold);
    return font;
}

QColor withOpacity(QColor color, float opacity) {
    color.setAlphaF(opacity);
    return color;
}

}  // namespace tl::ui
