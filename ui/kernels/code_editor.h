#pragma once

#include <QMap>
#include <QPlainTextEdit>
#include <functional>

namespace tl::ui {

/// Text with its lines' numbers, and a message at the end of each line that has a fault.
class CodeEditor : public QPlainTextEdit {
public:
    /// Ctrl+S, while it has the focus.
    std::function<void()> onSave;

    CodeEditor();

    /// A document that this can show, with its colours.
    QTextDocument* makeDocument();
    /// By their lines, counted from 1.
    void setFaults(const QMap<int, QString>& faults);
    const QMap<int, QString>& faults() const { return faults_; }
    void goToLine(int line);

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    /// With each line's number and place in the viewport.
    void forEachShownLine(const std::function<void(const QTextBlock&, int, const QRectF&)>& visit) const;

    QWidget* numbers_;
    QMap<int, QString> faults_;
};

}  // namespace tl::ui
