#pragma once

#include <QAbstractTableModel>

#include "core/compare/layer_comparison.h"
#include "ui/evaluation/inspection_results.h"

namespace tl::ui {

/// A row for each input and each computed layer of a model.
class LayerTableModel : public QAbstractTableModel {
public:
    enum Column { Name, Operator, Size, Range, Zeros, NotFinite, Time, Judgement, Loss, ColumnCount };
    /// The role whose values sort a column.
    static constexpr int kSortRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    const std::shared_ptr<const Expansion>& expansion() const { return model_; }
    void setExpansion(std::shared_ptr<const Expansion> model);
    /// Either may be null.
    void setFindings(std::shared_ptr<const LayerReport> report, const LayerComparison* comparison);
    const Layer& layerAt(int row) const { return model_->layers[rows_.at(row)]; }
    /// -1 where no row has that name.
    int rowOf(std::string_view name) const;
    /// The first row with values that are not finite, or -1.
    int firstNonFiniteRow() const;

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : ColumnCount;
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Cell {
        QString text;
        double order = 0;
    };

    const LayerFigures* figuresAt(int row) const;
    const LayerVerdict* verdictAt(int row) const;
    Cell cellAt(int row, int column) const;
    QString tipAt(int row, int column) const;

    std::shared_ptr<const Expansion> model_;
    std::vector<std::size_t> rows_;
    std::shared_ptr<const LayerReport> report_;
    /// By layer.
    std::map<std::size_t, LayerVerdict> verdicts_;
};

}  // namespace tl::ui
