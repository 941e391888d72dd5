#pragma once

#include <QDialog>
#include <stop_token>

#include "core/engine/batch.h"

class QLineEdit;
class QListWidget;
class QProgressBar;

namespace tl::ui {

class Chooser;
class Document;
class ExportChoices;
class Message;

/// Runs the chain on every file of a folder, with an engine of its own. One bad file does not stop the rest.
class BatchDialog : public QDialog {
public:
    /// It deletes itself when it closes, and stops the batch.
    BatchDialog(const Document& document, DeviceInfo device, QWidget* parent);
    ~BatchDialog() override;

private:
    BatchRequest request() const;
    void start();
    void count(const BatchOutcome& outcome);
    void showPassedOver(const std::vector<std::filesystem::path>& files);
    QString tally() const;
    void finish(const QString& error);

    DeviceInfo device_;
    std::stop_source stop_;
    bool isRunning_ = false;
    int written_ = 0;
    int skipped_ = 0;

    ExportChoices* choices_;
    QLineEdit* from_;
    QLineEdit* to_;
    Chooser* existing_;
    QProgressBar* progress_;
    Message* status_;
    Message* error_;
    QListWidget* failures_;
    QListWidget* notes_;
    QListWidget* passedOver_;
    QPushButton* start_;
};

}  // namespace tl::ui
