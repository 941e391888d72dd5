#pragma once

#include "core/engine/files/batch.h"
#include "ui/files/folder_job_dialog.h"

class QListWidget;

namespace tl::ui {

class Chooser;
class ExportChoices;

/// Runs the chain on every file of a folder, with an engine of its own. One bad file does not stop the rest.
class BatchDialog : public FolderJobDialog {
public:
    BatchDialog(const Document& document, DeviceInfo device, QWidget* parent);

private:
    BatchRequest request() const;
    void start(const std::stop_token& stop) override;
    void count(const BatchOutcome& outcome);
    void showPassedOver(const std::vector<std::filesystem::path>& files);
    QString tally() const;

    DeviceInfo device_;
    int written_ = 0;
    int skipped_ = 0;

    ExportChoices* choices_;
    QLineEdit* to_;
    Chooser* existing_;
    QListWidget* failures_;
    QListWidget* notes_;
    QListWidget* passedOver_;
};

}  // namespace tl::ui
