#include "ui/parameters/array_field.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPushButton>
#include <QTableView>
#include <QToolButton>
#include <QVBoxLayout>

#include "core/base/errors.h"
#include "core/io/tables/table.h"
#include "ui/document/background.h"
#include "ui/files/file_dialogs.h"
#include "ui/parameters/number_slider.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

constexpr int kRowHeight = 24;
constexpr int kMostRowsShown = 7;
/// Anything larger is better pasted or kept in a file.
constexpr double kMostCellsTyped = 1 << 20;

}  // namespace

/// An array of rank 1 or 2, the former as a column. An edited cell goes to the binding.
class MatrixModel : public QAbstractTableModel {
public:
    MatrixModel(Binding binding, QObject* parent)
        : QAbstractTableModel(parent), binding_(std::move(binding)) {}

    void setNumbers(const std::shared_ptr<const NumberArray>& numbers) {
        if (numbers_ && numbers && numbers_->shape == numbers->shape) {
            numbers_ = numbers;
            emit dataChanged(index(0, 0), index(length(0) - 1, length(1) - 1));
        } else {
            beginResetModel();
            numbers_ = numbers;
            endResetModel();
        }
    }

    int length(std::size_t axis) const {
        if (!numbers_) {
            return 0;
        }
        return axis < numbers_->shape.size() ? static_cast<int>(numbers_->shape[axis]) : 1;
    }
    double at(int row, int column) const { return numbers_->values[row * length(1) + column]; }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : length(0); }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : length(1); }
    Qt::ItemFlags flags(const QModelIndex& cell) const override {
        return cell.isValid() ? QAbstractTableModel::flags(cell) | Qt::ItemIsEditable : Qt::NoItemFlags;
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) {
            return {};
        }
        switch (role) {
        case Qt::DisplayRole: return formatNumber(at(cell.row(), cell.column()), 3);
        case Qt::ToolTipRole:
        case Qt::EditRole: return formatNumber(at(cell.row(), cell.column()), 15);
        case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignCenter);
        default: return {};
        }
    }

    bool setData(const QModelIndex& cell, const QVariant& text, int role) override {
        if (!cell.isValid() || role != Qt::EditRole || text == data(cell, role)) {
            return false;
        }
        const std::optional<double> number = parseNumber(text.toString());
        if (!number) {
            binding_.report(QString("“%1” is not a number.").arg(text.toString()));
            return false;
        }
        NumberArray edited = *numbers_;
        edited.values[cell.row() * length(1) + cell.column()] = *number;
        binding_.set(Asset::of(std::move(edited)));
        return true;
    }

private:
    Binding binding_;
    std::shared_ptr<const NumberArray> numbers_;
};

QStringList entryTitles(const std::vector<FileEntry>& entries) {
    QStringList titles;
    for (const FileEntry& entry : entries) {
        titles.append(textOf(entry.name + "   " + formatShape(entry.shape) + " " + entry.typeName));
    }
    return titles;
}

ArrayField::ArrayField(const Binding& bound)
    : Field(bound),
      source_(new QPushButton),
      clear_(makeIconButton("close", "Back to the default", [this] { binding().set(std::nullopt); })),
      entryChooser_(new Chooser),
      rows_(makeNumberEdit(bound, "rows")),
      columns_(makeNumberEdit(bound, "columns")),
      size_(new QWidget),
      model_(new MatrixModel(bound, this)),
      table_(new QTableView),
      annex_(makeAnnex()) {
    source_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    source_->setStyleSheet("text-align: left; padding: 0 9px");
    connect(source_, &QPushButton::clicked, this, &ArrayField::browse);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(2);
    row->addWidget(source_, 1);
    row->addWidget(makeIconButton("paste", "Paste numbers from a spreadsheet", [this] { paste(); }));
    row->addWidget(clear_);
}

QWidget* ArrayField::makeAnnex() {
    entryChooser_->setPlaceholderText("Choose an array");
    entryChooser_->setToolTip("The arrays in this file");
    connect(entryChooser_, &QComboBox::activated, this,
            [this](int item) { binding().set(Asset{value_.path, entries_[item].name}); });

    rows_->setStep(1);
    columns_->setStep(1);
    rows_->onCommit = [this](std::optional<double> rows) { resizeMatrix(rows, model_->length(1)); };
    columns_->onCommit = [this](std::optional<double> columns) { resizeMatrix(model_->length(0), columns); };
    size_->setLayout(makeRow({rows_, columns_}, 4));

    table_->setModel(model_);
    table_->horizontalHeader()->hide();
    table_->horizontalHeader()->setMinimumSectionSize(52);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(kRowHeight);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->installEventFilter(this);

    auto* below = new QWidget(this);
    below->setObjectName(textOf(parameter().key) + " annex");
    auto* column = new QVBoxLayout(below);
    column->setContentsMargins({});
    column->setSpacing(4);
    for (QWidget* part : std::initializer_list<QWidget*>{entryChooser_, table_, size_}) {
        column->addWidget(part);
    }
    return below;
}

void ArrayField::present(const FieldState& state) {
    const auto* array = state.as<Asset>();
    const Asset before = std::exchange(value_, array ? *array : Asset());
    isGiven_ = state.isSet;
    if (before.path != value_.path) {
        entries_.clear();
    }
    if (!value_.path.empty() && before != value_) {
        listArraysIn(value_.path);
    }
    clear_->setVisible(isGiven_);
    const bool isTable = value_.path.empty() && value_.numbers && value_.numbers->shape.size() <= 2;
    presentMatrix(isTable ? value_.numbers : nullptr);
    presentEntries();
    presentSource();
}

void ArrayField::presentSource() {
    const QString shape = value_.numbers ? textOf(formatShape(value_.numbers->shape)) : QString();
    QString title = "Choose a file…";
    QString tip = "Choose a file: npy, npz, safetensors, CSV or text";
    if (!value_.path.empty()) {
        title = pathText(std::filesystem::path(value_.path).filename());
        tip = textOf(value_.path) + "\n" + shape;
    } else if (value_.numbers && table_->isHidden()) {
        title = shape + (isGiven_ ? " numbers" : ", built in");
    }
    source_->setText(plainMenuText(fontMetrics().elidedText(title, Qt::ElideMiddle, source_->width() - 20)));
    source_->setToolTip(plainTip(tip));
}

void ArrayField::presentEntries() {
    const auto found = std::ranges::find(entries_, value_.entry, &FileEntry::name);
    entryChooser_->offer(entryTitles(entries_),
                         found == entries_.end() ? -1 : static_cast<int>(found - entries_.begin()));
    entryChooser_->setVisible(!entries_.empty());
    annex_->setVisible(!isHidden() && (!entries_.empty() || !table_->isHidden()));
}

void ArrayField::presentMatrix(const std::shared_ptr<const NumberArray>& numbers) {
    model_->setNumbers(numbers);
    table_->setVisible(numbers != nullptr);
    size_->setVisible(numbers != nullptr);
    rows_->setValue(model_->length(0));
    columns_->setValue(model_->length(1));
    const int scrollBar = model_->length(1) > 5 ? 10 : 0;
    table_->setFixedHeight(std::min(model_->length(0), kMostRowsShown) * kRowHeight + 2 + scrollBar);
}

void ArrayField::resizeMatrix(std::optional<double> rows, std::optional<double> columns) {
    if (rows < 1 || columns < 1 || *rows * *columns > kMostCellsTyped) {
        binding().report(QString("A typed table has from 1 to %1 cells.").arg(kMostCellsTyped, 0, 'f', 0));
        return;
    }
    NumberArray resized{{static_cast<std::int64_t>(*rows), static_cast<std::int64_t>(*columns)}};
    for (int row = 0; row < resized.shape[0]; ++row) {
        for (int column = 0; column < resized.shape[1]; ++column) {
            const bool isKept = row < model_->length(0) && column < model_->length(1);
            resized.values.push_back(isKept ? model_->at(row, column) : 0);
        }
    }
    binding().set(Asset::of(std::move(resized)));
}

void ArrayField::browse() {
    askForFile(this, textOf(parameter().label), "Arrays (*.npy *.npz *.safetensors *.csv *.tsv *.txt *.cube)",
               [this](const std::filesystem::path& path) { pickFile(path); });
}

void ArrayField::pickFile(const std::filesystem::path& path) {
    inBackground(
        Mailbox(this), [path] { return listEntries(path); },
        [this, path](const std::vector<FileEntry>& entries) {
            binding().set(Asset{path, entries.empty() ? std::string() : entries.front().name});
        },
        binding().report);
}

void ArrayField::listArraysIn(const std::filesystem::path& path) {
    inBackground(
        Mailbox(this), [path] { return listEntries(path); },
        [this, path](const std::vector<FileEntry>& entries) {
            if (path == value_.path) {
                entries_ = entries;
                presentEntries();
            }
        },
        // The card already says why the file cannot be read.
        [](const QString& /*message*/) {});
}

void ArrayField::paste() {
    try {
        binding().set(Asset::of(parseTable(QApplication::clipboard()->text().toStdString()).numbers));
    } catch (const UserError& error) {
        binding().report(QString("The clipboard was not pasted: %1").arg(error.what()));
    }
}

void ArrayField::copy() const {
    QString text;
    for (int row = 0; row < model_->length(0); ++row) {
        for (int column = 0; column < model_->length(1); ++column) {
            text +=
                formatNumber(model_->at(row, column), 15) + (column + 1 < model_->length(1) ? '\t' : '\n');
        }
    }
    QApplication::clipboard()->setText(text);
}

bool ArrayField::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) {
        return false;
    }
    const auto* key = static_cast<QKeyEvent*>(event);
    const bool isPaste = key->matches(QKeySequence::Paste);
    // Delete would otherwise reach the window and remove the step.
    if (!isPaste && !key->matches(QKeySequence::Copy) && !key->matches(QKeySequence::Delete)) {
        return false;
    }
    event->accept();
    if (event->type() == QEvent::KeyPress) {
        if (isPaste) {
            paste();
        } else if (key->matches(QKeySequence::Copy)) {
            copy();
        } else {
            model_->setData(table_->currentIndex(), "0", Qt::EditRole);
        }
    }
    return true;
}

void ArrayField::resizeEvent(QResizeEvent* /*event*/) {
    presentSource();
}

}  // namespace tl::ui
