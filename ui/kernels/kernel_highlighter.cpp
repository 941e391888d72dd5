#include "ui/kernels/kernel_highlighter.h"

#include <QRegularExpression>

#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

enum BlockState { InCode, InComment };

}  // namespace

void KernelHighlighter::highlightCode(const QString& text, int from, int to) {
    static const QRegularExpression token(
        R"((^\s*#\s*\w+))"
        R"(|\b((?:__)?(?:kernel|global|local|constant|private|read_only|write_only)|__attribute__|const|restrict|volatile)"
        R"(|static|inline|typedef|struct|union|enum|if|else|for|while|do|switch|case|default|break|continue|return|sizeof)\b)"
        R"(|\b((?:u?(?:char|short|int|long)|half|float|double)\d*|void|bool|unsigned|size_t|image\w+_t|sampler_t)\b)"
        R"(|(\b\d[\w.]*))");
    const std::array tints{colors().warning, colors().accent, colors().channels[1], colors().sides[1]};
    for (const QRegularExpressionMatch& match : token.globalMatch(text.left(to), from)) {
        setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()),
                  tints.at(match.lastCapturedIndex() - 1));
    }
}

void KernelHighlighter::highlightBlock(const QString& text) {
    static const QRegularExpression opening(R"("(?:[^"\\]|\\.)*"|//.*|/\*)");
    const auto length = static_cast<int>(text.size());
    bool isInComment = previousBlockState() == InComment;
    for (int at = 0; at < length;) {
        if (isInComment) {
            const auto closing = static_cast<int>(text.indexOf("*/", at));
            isInComment = closing < 0;
            const int end = isInComment ? length : closing + 2;
            setFormat(at, end - at, colors().muted);
            at = end;
            continue;
        }
        const QRegularExpressionMatch match = opening.match(text, at);
        const int start = match.hasMatch() ? static_cast<int>(match.capturedStart()) : length;
        highlightCode(text, at, start);
        at = start + static_cast<int>(match.capturedLength());
        setFormat(start, at - start, match.captured().startsWith('"') ? colors().sides[1] : colors().muted);
        isInComment = match.captured() == "/*";
    }
    setCurrentBlockState(isInComment ? InComment : InCode);
}

}  // namespace tl::ui
