#pragma once

#include <QDialog>
#include <stop_token>

#include "core/pipeline/sweep.h"
#include "ui/document/snapshot.h"

class QCheckBox;
class QGridLayout;
class QLineEdit;
class QToolButton;

namespace tl {
class AssetStore;
}

namespace tl::ui {

class Chooser;
class ComparisonTarget;
class Document;
class Evaluation;
class Message;

/// A contact sheet of the selected step under several values of one or two parameters. Each picture has its
/// time and, where there is a B, its error. A click adopts its values.
class VariationsDialog : public QDialog {
public:
    /// The selected step must have its arguments.
    VariationsDialog(Document& document, Evaluation& side, ComparisonTarget& comparisonTarget,
                     QWidget* parent);
    ~VariationsDialog() override { stop_.request_stop(); }

private:
    struct SheetAxis {
        Chooser* parameter = nullptr;
        QLineEdit* values = nullptr;
    };
    struct Cell {
        std::vector<Step> steps;
        QString label;
        QToolButton* button = nullptr;
    };

    void suggestValues();
    /// Throws UserError.
    void layOutCells();
    void restart();
    void drawCell(std::size_t index);

    Document* document_;
    Evaluation* side_;
    int node_;
    /// The node whose pictures it shows.
    int shown_;
    Arguments arguments_;
    std::vector<const Parameter*> parameters_;
    std::array<SheetAxis, 2> axes_;
    QCheckBox* actualSize_;
    QGridLayout* sheet_;
    Message* status_;
    std::vector<Cell> cells_;
    QSize pictureSize_;
    /// B's values, where there are any.
    std::optional<Tensor> expected_;
    /// Touched only on the device's thread.
    std::shared_ptr<AssetStore> assets_;
    std::stop_source stop_;
};

}  // namespace tl::ui
