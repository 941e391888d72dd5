#pragma once

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <functional>
#include <optional>

class QDialog;
class QFormLayout;
class QPushButton;
class QToolButton;

// The small widgets that every panel shares.
namespace tl::ui {

/// How the style sheet colours a label.
enum class Tone { Plain, Heading, Muted, Warning, Error };

/// Never reads its text as markup.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Plain);
QToolButton* makeIconButton(const char* icon, const QString& tip, const std::function<void()>& onClick);
/// Enter does not press it.
QPushButton* makeButton(const QString& text, const std::function<void()>& onClick);
QWidget* makeRule();
/// A row of widgets with no margins. A null entry stretches.
QLayout* makeRow(std::initializer_list<QWidget*> widgets, int spacing = 6);

/// Makes `dialog` a form that is as high as its rows, and that deletes itself when it closes.
QFormLayout* makeDialogForm(QDialog& dialog, const QString& title);

/// Wrapped plain text that can be selected, and takes no room while it is empty.
class Message : public QLabel {
public:
    explicit Message(Tone tone);
    void say(const QString& text);
    /// As it was said.
    const QString& words() const { return words_; }

private:
    QString words_;
};

/// Shrinks to the room it gets, and lets the wheel scroll the panel around it unless it has the focus.
class Chooser : public QComboBox {
public:
    Chooser();
    /// Keeps an open list undisturbed where the items are the same.
    void offer(const QStringList& items, int current);

protected:
    void wheelEvent(QWheelEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void showPopup() override;
};

/// A number, with as many digits as fit, and all of them while it is edited. Up and Down step it.
class NumberEdit : public QLineEdit {
public:
    /// Empty text is committed as no value.
    std::function<void(std::optional<double>)> onCommit;
    std::function<void(const QString& message)> onRefusal;

    /// `caption` is drawn inside, at the left.
    explicit NumberEdit(QString caption = {});
    void setValue(std::optional<double> value);
    /// Shown faintly, and stepped from, while there is no value.
    void setFallback(std::optional<double> fallback);
    void setStep(double step) { step_ = step; }
    std::optional<double> valueOrFallback() const { return value_ ? value_ : fallback_; }
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    /// Any other key is left to the window's shortcuts.
    bool editsText(const QKeyEvent& key) const;
    QString textFor(std::optional<double> value) const;
    void showValue();
    void commitText();

    QString caption_;
    std::optional<double> value_;
    std::optional<double> fallback_;
    double step_ = 1;
};

}  // namespace tl::ui
