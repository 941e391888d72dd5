#pragma once

#include <QDialog>
#include <filesystem>
#include <functional>
#include <stop_token>

class QCheckBox;
class QLineEdit;

namespace tl::ui {

class Document;
class ExportChoices;
class Message;
class Evaluation;
struct Input;

/// "photo_out.png" beside "photo.jpg".
std::filesystem::path suggestedOutput(const Input& input, const std::string& extension);

/// Exports one node to a file. It stays open until the file is written, and says why if it is not.
class ExportDialog : public QDialog {
public:
    /// Given what was written, and anything that the user should know about it.
    std::function<void(const QString& summary, const QStringList& notes)> onWritten;

    /// `deviceName` is as `--device` takes it. The dialog deletes itself when it closes, and stops the
    /// export.
    ExportDialog(Document& document, Evaluation& side, std::string deviceName, QWidget* parent);
    ~ExportDialog() override;

    void accept() override;

private:
    std::filesystem::path output() const;
    void browse();
    void copyCommand();
    void fail(const QString& message);

    Document* document_;
    Evaluation* side_;
    std::string deviceName_;
    std::stop_source stop_;

    ExportChoices* choices_;
    QLineEdit* path_;
    QCheckBox* replace_;
    /// What the file dialog gave, having asked before it named a file that exists.
    std::filesystem::path confirmed_;
    Message* status_;
    Message* error_;
    QPushButton* export_;
};

}  // namespace tl::ui
