#pragma once

#include <QWidget>

class QCheckBox;
class QGridLayout;
class QLabel;

namespace tl::ui {

class Chooser;
class Document;
class Message;
struct Input;

/// How the input is read: which file of the folder, which array of the file, its layout, and what loading
/// changed or assumed.
class SourceEditor : public QWidget {
public:
    explicit SourceEditor(Document& document);

private:
    /// A label with its field, shown and hidden together.
    struct Row {
        QWidget* label = nullptr;
        QWidget* field = nullptr;

        void setVisible(bool isVisible) const;
    };

    Row addRow(const QString& label, QWidget* field);
    QWidget* makeStepper();
    void chooseEntry(int item);
    void chooseLayout(int item);
    void refresh();
    void refreshEntries(const Input& input);
    void refreshLayouts(const Input& input);

    Document* document_;
    QGridLayout* form_;
    QLabel* place_;
    Chooser* entries_;
    Chooser* layouts_;
    QCheckBox* upright_;
    QCheckBox* indices_;
    Message* notes_;
    Row folderRow_;
    Row entryRow_;
    Row rawRow_;
    Row uprightRow_;
    Row indicesRow_;
};

}  // namespace tl::ui
