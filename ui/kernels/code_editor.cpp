#include "ui/kernels/code_editor.h"

#include <QFontDatabase>
#include <QPainter>
#include <QRegularExpression>
#include <QTextBlock>

#include "ui/kernels/kernel_highlighter.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kNumbersWidth = 46;

QFont codeFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setPixelSize(13);
    return font;
}

}  // namespace

CodeEditor::CodeEditor() : numbers_(new QWidget(this)) {
    setFont(codeFont());
    setLineWrapMode(NoWrap);
    setAcceptDrops(false);
    setViewportMargins(kNumbersWidth, 0, 0, 0);
    numbers_->installEventFilter(this);
    connect(this, &QPlainTextEdit::updateRequest, numbers_, qOverload<>(&QWidget::update));
}

QTextDocument* CodeEditor::makeDocument() {
    auto* made = new QTextDocument(this);
    made->setDocumentLayout(new QPlainTextDocumentLayout(made));
    made->setDefaultFont(codeFont());
    QTextOption option = made->defaultTextOption();
    option.setTabStopDistance(4 * QFontMetricsF(codeFont()).horizontalAdvance(' '));
    made->setDefaultTextOption(option);
    new KernelHighlighter(made);
    return made;
}

void CodeEditor::setFaults(const QMap<int, QString>& faults) {
    faults_ = faults;
    viewport()->update();
    numbers_->update();
}

void CodeEditor::goToLine(int line) {
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1)));
    centerCursor();
    setFocus();
}

void CodeEditor::forEachShownLine(
    const std::function<void(const QTextBlock&, int, const QRectF&)>& visit) const {
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF place = blockBoundingGeometry(block).translated(contentOffset());
        if (place.top() > height()) {
            return;
        }
        visit(block, block.blockNumber() + 1, place);
    }
}

bool CodeEditor::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent*>(event)->matches(QKeySequence::Save) && !isReadOnly()) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::PaletteChange) {
        std::ranges::for_each(findChildren<QSyntaxHighlighter*>(), &QSyntaxHighlighter::rehighlight);
    }
    return QPlainTextEdit::event(event);
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched != numbers_ || event->type() != QEvent::Paint) {
        return QPlainTextEdit::eventFilter(watched, event);
    }
    QPainter painter(numbers_);
    painter.setFont(codeFont());
    forEachShownLine([&](const QTextBlock& /*block*/, int line, const QRectF& place) {
        painter.setPen(faults_.contains(line) ? colors().error : colors().faint);
        painter.drawText(QRectF(0, place.top(), kNumbersWidth - 8, place.height()), Qt::AlignRight,
                         QString::number(line));
    });
    return true;
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Save) && !isReadOnly()) {
        onSave();
    } else if (event->key() == Qt::Key_Return && !isReadOnly()) {
        static const QRegularExpression indent(R"(^[ \t]*)");
        insertPlainText(
            '\n' + indent.match(textCursor().block().text().left(textCursor().positionInBlock())).captured());
        ensureCursorVisible();
    } else {
        QPlainTextEdit::keyPressEvent(event);
    }
}

void CodeEditor::paintEvent(QPaintEvent* event) {
    QPlainTextEdit::paintEvent(event);
    QPainter painter(viewport());
    painter.setPen(colors().error);
    painter.setFont(smallFont());
    forEachShownLine([&](const QTextBlock& block, int line, const QRectF& place) {
        if (faults_.contains(line) && block.layout()->lineCount() > 0) {
            const QRectF row(0, place.top(), viewport()->width(), block.layout()->lineAt(0).height());
            painter.fillRect(row, withOpacity(colors().error, 0.14F));
            painter.drawText(
                row.adjusted(place.left() + block.layout()->lineAt(0).naturalTextWidth() + 24, 0, 0, 0),
                Qt::AlignVCenter, faults_[line]);
        }
    });
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    numbers_->setGeometry(contentsRect().left(), viewport()->y(), kNumbersWidth, viewport()->height());
}

}  // namespace tl::ui
