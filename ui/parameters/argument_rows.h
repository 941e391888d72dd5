#pragma once

#include <QWidget>

#include "core/ops/users_kernel.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QSlider;

namespace tl::ui {

class Chooser;
class Document;
class Evaluation;

/// A row for each argument of a user's kernel, as the device's driver lists them.
class ArgumentRows : public QWidget {
public:
    ArgumentRows(Document& document, const Evaluation& side, int node);

private:
    /// A tensor has the chooser. Any other argument has the line, and the slider while that holds a number.
    struct Row {
        KernelParameter parameter;
        Chooser* tensor = nullptr;
        QLineEdit* line = nullptr;
        QSlider* slider = nullptr;
        Interval span{0, 0};
    };

    /// Null unless the step is prepared.
    std::shared_ptr<const UsersKernel> kernel() const;
    NamedItems bindings() const;
    void askForSignature();
    void makeRows();
    QWidget* makeValueField(std::size_t index);
    void refresh();
    static void presentNumber(Row& row, double value);
    /// No item takes the binding away.
    void bind(const std::string& name, const std::optional<Item>& item);

    Document* document_;
    const Evaluation* side_;
    int node_;
    /// What the device was last asked about.
    std::optional<KernelProgram> asked_;
    KernelSignature signature_;
    std::vector<Row> rows_;
    QWidget* form_ = nullptr;
    QPushButton* guess_;
};

}  // namespace tl::ui
