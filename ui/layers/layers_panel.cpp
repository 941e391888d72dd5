#include "ui/layers/layers_panel.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QTableView>
#include <QVBoxLayout>

#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/layers/layer_table_model.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {

LayersPanel::LayersPanel(Document& document, const Evaluation& side, const ComparisonRunner& comparisons)
    : document_(&document),
      side_(&side),
      comparisons_(&comparisons),
      rows_(new LayerTableModel(this)),
      filter_(new QSortFilterProxyModel(this)),
      table_(new QTableView),
      search_(new QLineEdit),
      tensor_(new Chooser),
      useAsOutput_(makeButton("Use as Output",
                              [this] {
                                  document_->setValues(document_->shown(), "Choose the model's output",
                                                       {{"output", rows_->layerAt(selectedRow()).name}});
                              })),
      goToFirst_(makeButton("Go to It", [this] { selectRow(firstFaultyRow_); })),
      findings_(new Message(Tone::Warning)),
      aside_(new QWidget) {
    search_->setObjectName("layer search");
    search_->setPlaceholderText("Search names and operators");
    search_->setClearButtonEnabled(true);
    search_->setFixedWidth(220);
    tensor_->setObjectName("layer tensor");
    tensor_->setFixedWidth(220);
    findings_->setObjectName("layer findings");
    findings_->setFont(smallFont());
    goToFirst_->setObjectName("go to layer");
    useAsOutput_->setObjectName("use as output");
    aside_->setLayout(makeRow({useAsOutput_, tensor_, search_}));
    setUpTable();

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 0, 10, 6);
    auto* head = static_cast<QBoxLayout*>(makeRow({findings_, goToFirst_}));
    head->setStretch(0, 1);
    column->addLayout(head);
    column->addWidget(table_, 1);

    connect(search_, &QLineEdit::textChanged, filter_, &QSortFilterProxyModel::setFilterFixedString);
    connect(tensor_, &QComboBox::activated, this, &LayersPanel::showChosenTensor);
    connect(&document, &Document::snapshotChanged, this, &LayersPanel::followModel);
    connect(&document, &Document::selectionChanged, this, &LayersPanel::followModel);
    connect(&side, &Evaluation::layersChanged, this, &LayersPanel::refreshFindings);
    connect(&side, &Evaluation::reportChanged, this, &LayersPanel::refreshFindings);
    connect(&comparisons.layers(), &LayerVerdicts::changed, this, &LayersPanel::refreshFindings);
}

void LayersPanel::setUpTable() {
    filter_->setSourceModel(rows_);
    filter_->setFilterKeyColumn(-1);
    filter_->setFilterCaseSensitivity(Qt::CaseInsensitive);
    filter_->setSortRole(LayerTableModel::kSortRole);
    table_->setObjectName("layers");
    table_->setModel(filter_);
    table_->setFont(smallFont());
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTextElideMode(Qt::ElideLeft);
    table_->setTabKeyNavigation(false);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(table_->fontMetrics().height() + 6);
    table_->setSortingEnabled(true);
    table_->sortByColumn(LayerTableModel::Name, Qt::AscendingOrder);
    // Fixed widths spare a long model the measuring of all its rows.
    QHeaderView* header = table_->horizontalHeader();
    header->setHighlightSections(false);
    const std::array samples{"",       "GlobalAveragePool", "16×1024×112×112", "−0.00123 to 0.00123",
                             "Zeros ", "100,000",           "100.00",          "   within tolerance",
                             "0.00012"};
    for (int column = 1; column < LayerTableModel::ColumnCount; ++column) {
        header->resizeSection(column, table_->fontMetrics().horizontalAdvance(samples.at(column)) + 22);
    }
    header->setSectionResizeMode(LayerTableModel::Name, QHeaderView::Stretch);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (selectedRow() >= 0) {
            offerTensors();
            showChosenTensor();
        }
    });
}

void LayersPanel::followModel() {
    const ChainStep* step = document_->preparedStep(document_->shown());
    const std::shared_ptr<const Expansion> model = step ? step->expansion : nullptr;
    if (model != rows_->expansion()) {
        const bool wasRelevant = rows_->expansion() != nullptr;
        const std::string selected = selectedRow() >= 0 ? rows_->layerAt(selectedRow()).name : "";
        rows_->setExpansion(model);
        if (!document_->shownLayer().empty()) {
            selectRow(rows_->rowOf(selected));
        }
        if (wasRelevant != (model != nullptr)) {
            emit relevanceChanged(!wasRelevant);
        }
    }
    if (document_->shownLayer().empty()) {
        table_->clearSelection();
        offerTensors();
    }
    refreshFindings();
}

void LayersPanel::refreshFindings() {
    if (!rows_->expansion() || rows_->expansion().get() != document_->shownModel()) {
        return;
    }
    const LayerComparison* comparison = comparisons_->layers().layersAt(document_->shown());
    rows_->setFindings(side_->layers(), comparison);
    const bool isComparing = comparison != nullptr || !comparisons_->layers().isSettled();
    table_->setColumnHidden(LayerTableModel::Judgement, !isComparing);
    table_->setColumnHidden(LayerTableModel::Loss, !isComparing);

    QStringList sentences;
    firstFaultyRow_ = rows_->firstNonFiniteRow();
    if (comparison != nullptr) {
        std::ranges::transform(comparison->findings(), std::back_inserter(sentences), textOf);
        const LayerVerdict* first = comparison->firstDivergent();
        firstFaultyRow_ =
            first ? rows_->rowOf(comparison->model->layers[first->layer].name) : firstFaultyRow_;
    } else if (isComparing) {
        sentences << "Comparing the layers…";
    } else if (firstFaultyRow_ >= 0) {
        sentences << QString("%1 is the first layer with values that are not finite.")
                         .arg(textOf(rows_->layerAt(firstFaultyRow_).name));
    }
    findings_->say(sentences.join(' '));
    goToFirst_->setVisible(firstFaultyRow_ >= 0 && !sentences.isEmpty());
}

int LayersPanel::selectedRow() const {
    const QModelIndexList selected = table_->selectionModel()->selectedRows();
    return selected.isEmpty() ? -1 : filter_->mapToSource(selected.front()).row();
}

void LayersPanel::selectRow(int row) {
    if (row < 0) {
        return;
    }
    if (!filter_->mapFromSource(rows_->index(row, 0)).isValid()) {
        search_->clear();
    }
    table_->setCurrentIndex(filter_->mapFromSource(rows_->index(row, 0)));
}

void LayersPanel::offerTensors() {
    QStringList titles;
    tensors_.clear();
    if (selectedRow() >= 0) {
        const Expansion& model = *rows_->expansion();
        const Layer& layer = rows_->layerAt(selectedRow());
        titles << "Its feature maps";
        tensors_ = {layer.name};
        for (const std::size_t input : layer.inputs) {
            if (const Layer& read = model.layers[input];
                read.hasValues() && (read.kind == Layer::Kind::Weights || read.kind == Layer::Kind::Folded)) {
                titles << QString("Weights %1: %2")
                              .arg(textOf(formatShape(model.descAt(read.node).shape())), textOf(read.name));
                tensors_.push_back(read.name);
            }
        }
    }
    // Whoever looks at weights goes on to the next layer's.
    const int kept =
        tensor_->currentIndex() < std::ssize(tensors_) ? std::max(0, tensor_->currentIndex()) : 0;
    tensor_->offer(titles, titles.isEmpty() ? -1 : kept);
    tensor_->setVisible(!titles.isEmpty());
    useAsOutput_->setVisible(selectedRow() >= 0 && rows_->layerAt(selectedRow()).hasValues());
}

void LayersPanel::showChosenTensor() {
    document_->showLayer(tensors_.at(tensor_->currentIndex()));
}

}  // namespace tl::ui
