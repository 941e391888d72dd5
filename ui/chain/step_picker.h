#pragma once

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace tl {
struct Operation;
struct Preset;
}  // namespace tl

namespace tl::ui {

class Document;

/// The "Add step" popup: operations, their recipes and their presets, found by name or by everyday words.
class StepPicker : public QFrame {
public:
    /// It deletes itself when it closes.
    StepPicker(Document& document, QWidget* parent);
    void popUpBelow(const QWidget& anchor);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Entry {
        const Operation* operation = nullptr;
        const Preset* start = nullptr;
        QString title;
        QString help;
        /// Searched, but not shown.
        QString keywords;
        /// Presets would swamp the list, so they appear only in a search.
        bool isListed = true;

        /// Lower is better; nothing where a word is missing.
        std::optional<int> rankFor(const QStringList& words) const;
    };

    void collectEntries();
    void search(const QString& text);
    void addCurrent();

    Document* document_;
    std::vector<Entry> entries_;
    std::vector<const Entry*> found_;
    QLineEdit* query_;
    QListWidget* list_;
    QWidget* nothing_;
};

}  // namespace tl::ui
