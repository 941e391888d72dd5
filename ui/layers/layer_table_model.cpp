#include "ui/layers/layer_table_model.h"

#include <QIcon>

#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {

void LayerTableModel::setExpansion(std::shared_ptr<const Expansion> model) {
    beginResetModel();
    model_ = std::move(model);
    rows_.clear();
    report_.reset();
    verdicts_.clear();
    for (std::size_t i = 0; model_ && i < model_->layers.size(); ++i) {
        if (const Layer::Kind kind = model_->layers[i].kind;
            kind == Layer::Kind::Input || kind == Layer::Kind::Computed) {
            rows_.push_back(i);
        }
    }
    endResetModel();
}

void LayerTableModel::setFindings(std::shared_ptr<const LayerReport> report,
                                  const LayerComparison* comparison) {
    report_ = std::move(report);
    verdicts_.clear();
    for (const LayerVerdict& verdict : comparison ? comparison->layers : std::vector<LayerVerdict>()) {
        verdicts_.emplace(verdict.layer, verdict);
    }
    if (!rows_.empty()) {
        emit dataChanged(index(0, Range), index(rowCount() - 1, ColumnCount - 1));
    }
}

int LayerTableModel::rowOf(std::string_view name) const {
    const auto found =
        std::ranges::find_if(rows_, [&](std::size_t layer) { return model_->layers[layer].name == name; });
    return found == rows_.end() ? -1 : static_cast<int>(found - rows_.begin());
}

int LayerTableModel::firstNonFiniteRow() const {
    for (int row = 0; row < rowCount(); ++row) {
        if (figuresAt(row) != nullptr && !figuresAt(row)->isFinite()) {
            return row;
        }
    }
    return -1;
}

const LayerFigures* LayerTableModel::figuresAt(int row) const {
    return report_ && rows_[row] < report_->figures.size() && layerAt(row).hasValues()
               ? &report_->figures[rows_[row]]
               : nullptr;
}

const LayerVerdict* LayerTableModel::verdictAt(int row) const {
    return verdicts_.contains(rows_[row]) ? &verdicts_.at(rows_[row]) : nullptr;
}

LayerTableModel::Cell LayerTableModel::cellAt(int row, int column) const {
    const Layer& layer = layerAt(row);
    if (column == Name || column == Operator) {
        const std::string op = layer.op.empty() ? "input" : layer.op;
        return {textOf(column == Name ? layer.name : op), static_cast<double>(row)};
    }
    if (column == Size) {
        const TensorDesc* desc = layer.hasValues() ? &model_->descAt(layer.node) : nullptr;
        return desc ? Cell{textOf(formatShape(desc->shape())), static_cast<double>(desc->elementCount())}
                    : Cell{"cannot run"};
    }
    if (const LayerVerdict* verdict = verdictAt(row); verdict != nullptr && column >= Judgement) {
        return column == Judgement
                   ? Cell{textOf(nameOf(verdict->own.verdict())), static_cast<double>(verdict->own.verdict())}
                   : Cell{formatNumber(verdict->loss, 2), verdict->loss};
    }
    const LayerFigures* figures = figuresAt(row);
    if (figures == nullptr || figures->count == 0) {
        return {figures != nullptr && column == Range ? "failed" : ""};
    }
    const double zeros = 100 * static_cast<double>(figures->zeros) / static_cast<double>(figures->count);
    const std::int64_t notFinite = figures->nans + figures->infinities;
    switch (column) {
    case Range:
        return notFinite == figures->count
                   ? Cell{"none"}
                   : Cell{formatNumber(figures->range.low, 3) + " to " + formatNumber(figures->range.high, 3),
                          figures->range.magnitude()};
    case Zeros: return {QString::number(zeros, 'f', 0) + "%", zeros};
    case NotFinite: return {formatCount(notFinite), static_cast<double>(notFinite)};
    case Time: return {formatMs(figures->ms), figures->ms};
    default: return {};
    }
}

QString LayerTableModel::tipAt(int row, int column) const {
    const LayerFigures* figures = figuresAt(row);
    if (!layerAt(row).hasValues() || (figures != nullptr && !figures->fault.empty())) {
        return capitalized(textOf(figures ? figures->fault : layerAt(row).obstacle));
    }
    if (figures != nullptr && column == NotFinite) {
        return QString("%1 NaN, %2 infinite")
            .arg(formatCount(figures->nans), formatCount(figures->infinities));
    }
    if (const LayerVerdict* verdict = verdictAt(row); verdict != nullptr && column >= Judgement) {
        return QString("Alone on B's inputs it is off by up to %1, and along the chain by up to %2")
            .arg(formatNumber(verdict->own.maxAbs, 4), formatNumber(verdict->chained.maxAbs, 4));
    }
    return textOf(figures != nullptr && column == Time ? figures->schedule : layerAt(row).name);
}

QVariant LayerTableModel::data(const QModelIndex& index, int role) const {
    const int row = index.row();
    const int column = index.column();
    switch (index.isValid() ? role : -1) {
    case Qt::DisplayRole: return cellAt(row, column).text;
    case kSortRole:
        return column == Operator ? QVariant(cellAt(row, column).text) : QVariant(cellAt(row, column).order);
    case Qt::ToolTipRole: return plainTip(tipAt(row, column));
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignVCenter |
                                (column >= Zeros && column != Judgement ? Qt::AlignRight : Qt::AlignLeft));
    case Qt::ForegroundRole:
        return !layerAt(row).hasValues() || (column == NotFinite && cellAt(row, column).order > 0)
                   ? QVariant(colors().error)
                   : QVariant();
    case Qt::DecorationRole:
        return column == Judgement && verdictAt(row) != nullptr
                   ? QVariant(dotIcon(
                         colors().verdicts.at(static_cast<std::size_t>(verdictAt(row)->own.verdict()))))
                   : QVariant();
    default: return {};
    }
}

QVariant LayerTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    constexpr std::array kTitles{"Layer",  "Operator", "Shape",   "Range", "Zeros",
                                 "NaN, ∞", "ms",       "Verdict", "Loss"};
    if (orientation == Qt::Vertical || section < 0 || section >= ColumnCount) {
        return {};
    }
    if (role == Qt::TextAlignmentRole) {
        return static_cast<int>(Qt::AlignVCenter |
                                (section >= Zeros && section != Judgement ? Qt::AlignRight : Qt::AlignLeft));
    }
    if (role == Qt::ToolTipRole && section == Loss) {
        return "The RMS of the layer's own error, as a share of that of B's values";
    }
    return role == Qt::DisplayRole ? QVariant(kTitles.at(section)) : QVariant();
}

}  // namespace tl::ui
