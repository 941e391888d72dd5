#pragma once

#include <QDialog>
#include <stop_token>

#include "core/codegen/chain_export.h"

class QCheckBox;
class QLineEdit;
class QPushButton;

namespace tl::ui {

class Document;
class Evaluation;
class Message;

/// Writes the chain itself. It stays open afterwards, with what the export has to say.
class ChainExportDialog : public QDialog {
public:
    ChainExportDialog(Document& document, Evaluation& side, ExportKind kind, QWidget* parent);
    ~ChainExportDialog() override;

    void accept() override;

private:
    void browse();
    void present(const ChainExport& made, const std::filesystem::path& path);

    Document* document_;
    Evaluation* side_;
    ExportKind kind_;
    QLineEdit* path_;
    QCheckBox* replace_;
    Message* status_;
    Message* error_;
    QPushButton* export_;
    /// The file dialog has already asked whether to replace it.
    std::filesystem::path confirmed_;
    std::stop_source stop_;
};

}  // namespace tl::ui
