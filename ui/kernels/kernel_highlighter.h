#pragma once

#include <QSyntaxHighlighter>

namespace tl::ui {

/// Colours OpenCL C.
class KernelHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& text) override;

private:
    void highlightCode(const QString& text, int from, int to);
};

}  // namespace tl::ui
