#pragma once

#include "core/io/load.h"
#include "ui/parameters/field.h"

class QPushButton;
class QTableView;

namespace tl::ui {

class Chooser;
class MatrixModel;
class NumberEdit;

/// "conv1.weight   64×3×7×7 f32" for each array of a file.
QStringList entryTitles(const std::vector<FileEntry>& entries);

/// An array: a table of numbers that takes a paste from a spreadsheet, or a file with a list of its arrays.
class ArrayField : public Field {
public:
    explicit ArrayField(const Binding& bound);

    void present(const FieldState& state) override;
    QWidget* annex() const override { return annex_; }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeAnnex();
    void browse();
    void pickFile(const std::filesystem::path& path);
    void listArraysIn(const std::filesystem::path& path);
    void presentSource();
    void presentEntries();
    void presentMatrix(const std::shared_ptr<const NumberArray>& numbers);
    void resizeMatrix(std::optional<double> rows, std::optional<double> columns);
    void paste();
    void copy() const;

    Asset value_;
    bool isGiven_ = false;
    std::vector<FileEntry> entries_;

    QPushButton* source_;
    QWidget* clear_;
    Chooser* entryChooser_;
    NumberEdit* rows_;
    NumberEdit* columns_;
    QWidget* size_;
    MatrixModel* model_;
    QTableView* table_;
    QWidget* annex_;
};

}  // namespace tl::ui
