#pragma once

#include <QWidget>
#include <filesystem>
#include <optional>
#include <stop_token>

#include "core/base/digest.h"

class QPlainTextEdit;
class QPushButton;
class QTextDocument;

namespace tl {
struct Asset;
}

namespace tl::ui {

class Chooser;
class CodeEditor;
class Document;
class Evaluation;
class OpenSources;

/// Edits the selected step's kernel and the files that it includes, beside its errors and what it prints. For
/// a built-in step it shows what ran.
class KernelPanel : public QWidget {
    Q_OBJECT

public:
    KernelPanel(Document& document, const Evaluation& side);
    ~KernelPanel() override;

    /// The buttons, for the dock's title.
    QWidget* aside() const { return aside_; }
    /// From now on it follows built-in steps too, or no longer.
    void setShowsBuiltIn(bool shows);
    /// Where there are unsaved edits, the answer is no, and the user is asked what to do with them.
    bool mayClose();

signals:
    void relevanceChanged(bool isRelevant);
    void closedBuiltIn();

private:
    /// Null unless the selected step is a user's kernel with a file.
    const Asset* sourceFile() const;
    void refresh();
    void showFiles(const Asset& file);
    void showChosenFile();
    void showBuiltIn();
    void showText(const QString& text);
    void showOutput();
    void check();
    void goToFault();

    Document* document_;
    const Evaluation* side_;
    bool showsBuiltIn_ = false;
    bool isRelevant_ = false;
    /// Of what the editor shows.
    std::optional<Digest> shown_;
    std::filesystem::path folder_;
    /// What Oclgrind said of that.
    QString checked_;
    std::stop_source checking_{std::nostopstate};

    QWidget* aside_;
    Chooser* files_;
    QPushButton* save_;
    QPushButton* check_;
    QPushButton* close_;
    CodeEditor* editor_;
    QPlainTextEdit* output_;
    OpenSources* sources_;
    /// For what cannot be edited.
    QTextDocument* fixedText_;
};

}  // namespace tl::ui
