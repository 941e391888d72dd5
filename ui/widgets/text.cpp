#include "ui/widgets/text.h"

#include <QDir>
#include <QLocale>
#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.h"
#include "core/base/number_text.h"

namespace tl::ui {
QString textOf(std::string_view utf8) {
    return QString::fromUtf8(QByteArrayView(utf8));
}

QString pathText(const std::filesystem::path& path) {
    return textOf(path.native());
}

std::filesystem::path pathOf(const QString& text) {
    return text.toStdString();
}

std::filesystem::path typedPath(const QString& text) {
    return pathOf(text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text);
}

QString inWindowTerms(QString message) {
    return message.replace("; --force replaces it", ", and replacing it was not chosen")
        .replace("--palette-indices", "“Indices” on the input's card")
        .replace("with --as-shown", "by choosing “As shown”")
        .replace("say which with --layout", "choose one on the input's card");
}

QStringList linesOf(const std::vector<Note>& notes) {
    QStringList lines;
    for (const Note& note : notes) {
        lines.append(capitalized(inWindowTerms(textOf(note.line()))));
    }
    return lines;
}

QString plainTip(const QString& text) {
    return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString plainMenuText(QString text) {
    return text.replace('&', "&&").replace('\t', ' ');
}

QString choiceTitle(std::string_view choice) {
    QString text = textOf(choice).replace('_', ' ');
    const bool isTypeName = text.size() > 1 && QStringView(u"usf").contains(text[0]) && text[1].isDigit();
    const bool isLayout =
        std::ranges::all_of(text, [](QChar c) { return QStringView(u"nchwoiyx").contains(c); });
    if (isTypeName || isLayout) {
        return text;
    }
    static const QStringList kSpellings{"BT601", "BT709", "CLIP",   "CRD", "DCR",  "HSV",  "ImageNet",
                                        "NV12",  "NV21",  "OpenCV", "RGB", "sRGB", "YCbCr"};
    QStringList words = capitalized(text).split(' ');
    for (QString& word : words) {
        for (const QString& spelling : kSpellings) {
            word = word.compare(spelling, Qt::CaseInsensitive) == 0 ? spelling : word;
        }
    }
    return words.join(' ');
}

QString capitalized(QString text) {
    return text.replace(0, 1, text.left(1).toUpper());
}

QString countOf(std::int64_t count, const QString& noun) {
    return formatCount(count) + " " + noun + (count == 1 ? "" : "s");
}

QString formatNumber(double value, int digits) {
    if (std::abs(value) < 1e10 && (value == std::trunc(value) || std::abs(value) >= std::pow(10, digits))) {
        return QString::number(value + 0.0, 'f', 0);
    }
    return QString::number(value, 'g', digits).replace("e-0", "e-").replace("e+", "e");
}

QString formatCount(std::int64_t count) {
    return QLocale(QLocale::English).toString(static_cast<qlonglong>(count));
}

QString formatMs(double ms) {
    const int decimals = ms > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(ms))), 0, 3) : 0;
    return QString::number(ms, 'f', decimals);
}

QString formatBytes(std::int64_t bytes) {
    return QLocale::c().formattedDataSize(bytes, bytes < (1 << 30) ? 0 : 1);
}

QString channelName(const TensorDesc& desc, std::int64_t channel) {
    if (desc.hasAlpha() && channel == desc.size.c - 1) {
        return "A";
    }
    if (desc.colorChannels() == 3) {
        return QStringView(u"RGB").at(channel);
    }
    return desc.size.c == 1 ? QString("Value") : QString("c %1").arg(channel);
}

QStringList usualLayouts(std::size_t rank) {
    QStringList names{"w", "h", "c", "n", "hw", "nc", "hwc", "chw", "nhw", "nhwc", "nchw", "hwcn"};
    for (const char* image : {"hwc", "chw", "hw"}) {
        names.append(
            QString(image).rightJustified(static_cast<qsizetype>(std::max<std::size_t>(rank, 4)), 'n'));
    }
    names.removeDuplicates();
    names.removeIf([rank](const QString& name) { return std::cmp_not_equal(name.size(), rank); });
    return names;
}

std::optional<double> parseNumber(QString text) {
    if (QLocale().decimalPoint() == ",") {
        text.replace(',', '.');
    }
    return evaluateArithmetic(text.replace(u'−', '-').replace(u'×', '*').trimmed().toStdString());
}

std::vector<double> ticksIn(const Interval& range, int count) {
    if (range.width() <= 0) {
        return {range.low};
    }
    const double rough = range.width() / count;
    double step = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {2.0, 2.5, 2.0}) {
        step *= step < rough ? factor : 1;
    }
    std::vector<double> ticks;
    const double first = std::ceil(range.low / step);
    for (int i = 0; i <= count && (first + i) * step <= range.high + step * 1e-9; ++i) {
        ticks.push_back((first + i) * step);
    }
    return ticks;
}

}  // namespace tl::ui
