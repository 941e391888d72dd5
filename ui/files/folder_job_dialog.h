#pragma once

#include <QDialog>
#include <filesystem>
#include <functional>
#include <stop_token>

class QFormLayout;
class QLineEdit;
class QProgressBar;

namespace tl::ui {

class Document;
class Message;

/// A field with a button that puts a chosen folder into it.
QLayout* makeFolderRow(QLineEdit* edit, const QString& title);

/// A dialog that goes through the files of a folder off the GUI thread, with progress and a way to cancel.
class FolderJobDialog : public QDialog {
public:
    /// It deletes itself when it closes, and stops its job.
    ~FolderJobDialog() override;

protected:
    /// The form starts with the folder, which is the input's. `verb` is on the button that starts the job.
    FolderJobDialog(const Document& document, const QString& title, QString verb, QWidget* parent);

    QFormLayout& form() const { return *form_; }
    /// Adds the progress, the messages, `results` and the buttons.
    void finishForm(std::initializer_list<QWidget*> results, QWidget* furtherButton = nullptr);
    std::filesystem::path folder() const;

    /// Starts work in the background that ends in a call of `finish`. Throws UserError.
    virtual void start(const std::stop_token& stop) = 0;
    void setTotal(std::size_t files);
    /// Counts one more file.
    void advance(const QString& tally);
    void finish(const QString& tally, const QString& error = {});
    void say(const QString& status);

private:
    void toggle();

    QString verb_;
    std::stop_source stop_;
    bool isRunning_ = false;
    QFormLayout* form_;
    QLineEdit* folder_;
    QProgressBar* progress_;
    Message* status_;
    Message* error_;
    QPushButton* start_;
};

}  // namespace tl::ui
