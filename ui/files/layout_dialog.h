#pragma once

#include <QDialog>

namespace tl::ui {

class Document;

/// Asks which way to read an input whose shape does not settle its layout, with a picture of each way.
class LayoutDialog : public QDialog {
public:
    /// It deletes itself when it closes, and closes when another input is loaded.
    LayoutDialog(Document& document, QWidget* parent);
};

}  // namespace tl::ui
