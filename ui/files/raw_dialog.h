#pragma once

#include <QDialog>

#include "core/io/common/file_ref.h"
#include "core/io/common/input_options.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QListWidget;

namespace tl::ui {

class Chooser;
class Document;
class Message;

/// Asks how to read a file that has no header, with shapes that fit its size and a live preview.
class RawDialog : public QDialog {
public:
    /// It deletes itself when it closes.
    RawDialog(Document& document, std::filesystem::path path, QWidget* parent);

    void accept() override;

private:
    QLayout* makeFields();
    void suggest();
    void fill(const RawOptions& raw);
    /// Throws UserError.
    InputOptions options() const;
    /// The chooser lists the types, and then the formats.
    bool isPlain() const;
    void preview();
    void showPreview(const QImage& image, const QString& caption);
    void showRefusal(const QString& message);

    Document* document_;
    std::filesystem::path path_;
    std::vector<RawOptions> suggestions_;
    /// One preview is made at a time; this notes that the fields changed meanwhile.
    bool isPreviewing_ = false;
    bool isOutdated_ = false;

    Message* heading_;
    QListWidget* suggestionList_;
    Chooser* type_;
    QLineEdit* shape_;
    QLineEdit* layout_;
    QLineEdit* offset_;
    QLineEdit* rowStride_;
    Chooser* byteOrder_;
    QLineEdit* frame_;
    QCheckBox* convert_;
    QLabel* picture_;
    Message* caption_;
    Message* error_;
    QPushButton* open_;
};

}  // namespace tl::ui
