#pragma once

#include "core/compare/folder_comparison.h"
#include "ui/files/folder_job_dialog.h"

class QTableWidget;

namespace tl::ui {

class AgainstFields;
class ComparisonTarget;
class Evaluation;

/// Compares the result for every file of a folder with its dump, in a table that opens the pair that is
/// clicked.
class FolderDialog : public FolderJobDialog {
public:
    FolderDialog(Document& document, const Evaluation& side, ComparisonTarget& comparisonTarget,
                 QWidget* parent);

private:
    void start(const std::stop_token& stop) override;
    void addRow(const FileVerdict& verdict);
    void openPair(int row);

    Document* document_;
    const Evaluation* side_;
    ComparisonTarget* target_;
    /// What the table is about.
    FolderComparisonRequest request_;
    std::vector<FileVerdict> verdicts_;

    QLineEdit* dumps_;
    AgainstFields* fields_;
    Message* outdated_;
    QTableWidget* table_;
};

}  // namespace tl::ui
