#pragma once

#include <QWidget>
#include <filesystem>
#include <functional>
#include <memory>

class QAbstractButton;
class QPushButton;
class QVBoxLayout;

namespace tl {
struct Operation;
struct Remedy;
}  // namespace tl

namespace tl::ui {

class ComparisonRunner;
class Document;
class Message;
class Evaluation;

/// One node of the chain: a thumbnail, its name, output and time, what is wrong with it, and while it is
/// selected, its editor.
class Card : public QWidget {
public:
    static constexpr int kHeaderHeight = 60;

    /// Called while the header is dragged and when it is let go, with the mouse's place on the screen.
    std::function<void(const QPoint&)> onDrag;
    std::function<void(const QPoint&)> onDrop;

    Card(Document& document, const Evaluation& side, const ComparisonRunner& comparisons, int node);
    /// Without `opensEditor`, a newly selected card stays closed for now.
    void refresh(bool opensEditor);
    bool awaitsEditor() const;
    /// Hides it for good, since its step is gone.
    void retire();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    bool isSwitchedOn() const;
    QString title() const;
    QString outputText() const;
    QString timeText() const;
    QString warningText() const;
    QString divergenceText() const;
    QString tip() const;
    /// A dropped file becomes the next input, or the file of a load.
    void takeFile(const std::filesystem::path& path);
    void refreshEditor(bool opensEditor);
    void paintThumbnail(QPainter& painter) const;

    Document* document_;
    const Evaluation* side_;
    const ComparisonRunner* comparisons_;
    int node_;

    QAbstractButton* switch_ = nullptr;
    Message* finding_;
    Message* error_;
    Message* warning_;
    Message* divergence_;
    std::shared_ptr<const Remedy> remedy_;
    QPushButton* mend_;
    QVBoxLayout* body_;
    QWidget* editor_ = nullptr;
    const Operation* editedOperation_ = nullptr;

    std::optional<QPoint> pressedAt_;
    bool isDragged_ = false;
};

}  // namespace tl::ui
