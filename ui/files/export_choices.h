#pragma once

#include <QObject>
#include <functional>

#include "core/engine/files/export.h"

class QCheckBox;
class QFormLayout;
class QSpinBox;

namespace tl::ui {

class Chooser;
class Document;

/// The rows that both export dialogs have: which node, exact or as shown, and a format that can hold it.
class ExportChoices : public QObject {
public:
    /// Called when the format, and so the extension, may have changed.
    std::function<void()> onChange = [] {};

    /// Adds its rows to `form`, which owns it.
    ExportChoices(const Document& document, QFormLayout& form);

    Pipeline pipeline() const;
    ExportOptions options() const;
    /// With its dot.
    std::string extension() const;
    /// Follows a name that the user typed. Returns whether a format has that extension.
    bool chooseFormatOf(const std::filesystem::path& path);

private:
    int node() const;
    bool isAsShown() const;
    Fidelity fidelity() const;
    bool isLossy() const;
    void listFormats();
    void showQuality();

    const Document* document_;
    std::vector<WritableFormat> formats_;
    QFormLayout* form_;
    Chooser* node_;
    Chooser* values_;
    Chooser* format_;
    QCheckBox* lossless_;
    QSpinBox* quality_;
};

}  // namespace tl::ui
