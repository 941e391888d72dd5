#include "ui/compare/folder_dialog.h"

#include <QFormLayout>
#include <QHeaderView>
#include <QTableWidget>

#include "core/devices/device_list.h"
#include "ui/compare/against_fields.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

enum Column { Name, Outcome, Largest, Rmse, Remarks };

/// Sorts by what its column says of the file, and not by its text.
class VerdictItem : public QTableWidgetItem {
public:
    VerdictItem(const QString& text, const std::vector<FileVerdict>& all, std::size_t index)
        : QTableWidgetItem(text), all_(&all), index_(index) {}

    const FileVerdict& verdict() const { return (*all_)[index_]; }

    bool operator<(const QTableWidgetItem& other) const override {
        const FileVerdict& theirs = dynamic_cast<const VerdictItem&>(other).verdict();
        const auto figureOf = [this](const FileVerdict& each) {
            if (!each.difference) {
                return -1.0;
            }
            return column() == Largest ? each.difference->maxAbs : each.difference->rmse();
        };
        if (column() == Largest || column() == Rmse) {
            return figureOf(verdict()) < figureOf(theirs);
        }
        return column() == Outcome ? verdict().isWorseThan(theirs) : QTableWidgetItem::operator<(other);
    }

private:
    const std::vector<FileVerdict>* all_;
    std::size_t index_;
};

/// B's own name with "{name}" in the place of the input's stem, where it has that.
QString dumpPatternOf(const Input& input, const FileRef& dump) {
    const QString stem = pathText(input.file.path.stem());
    QString name = textOf(FileRef{dump.path.filename(), dump.entry}.text());
    if (const qsizetype at = name.indexOf(stem); at >= 0) {
        return pathText(dump.path.parent_path() / pathOf(name.replace(at, stem.size(), "{name}")));
    }
    return {};
}

}  // namespace

FolderDialog::FolderDialog(Document& document, const Evaluation& side, ComparisonTarget& comparisonTarget,
                           QWidget* parent)
    : FolderJobDialog(document, "Compare a Folder", "Compare", parent),
      document_(&document),
      side_(&side),
      target_(&comparisonTarget),
      dumps_(new QLineEdit(dumpPatternOf(*document.input().current(), comparisonTarget.requestedFile()))),
      outdated_(new Message(Tone::Warning)),
      table_(new QTableWidget(0, Remarks + 1)) {
    dumps_->setObjectName("dumps");
    dumps_->setPlaceholderText("a folder of npy files, or such as dumps/{name}.bin");
    dumps_->setToolTip("{name} stands for each input's name without its extension");
    form().addRow(makeLabel("Dumps", Tone::Muted), makeFolderRow(dumps_, "Folder of Dumps"));
    fields_ = new AgainstFields(comparisonTarget, form());

    table_->setObjectName("files");
    table_->setHorizontalHeaderLabels({"File", "Verdict", "Largest", "RMSE", "Notes"});
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setWordWrap(false);
    table_->verticalHeader()->hide();
    table_->horizontalHeader()->setStretchLastSection(true);
    table_->setMinimumSize(680, 260);
    table_->sortByColumn(Outcome, Qt::AscendingOrder);
    connect(table_, &QTableWidget::cellClicked, this, &FolderDialog::openPair);
    connect(table_, &QTableWidget::cellActivated, this, &FolderDialog::openPair);
    connect(&document, &Document::stepsChanged, this, [this] {
        const bool isOutdated = !request_.inputs.empty() && document_->steps() != request_.pipeline.steps;
        outdated_->say(isOutdated ? "The chain has changed since this table was made. Compare again." : "");
    });
    finishForm({outdated_, table_});
}

void FolderDialog::start(const std::stop_token& stop) {
    if (dumps_->text().isEmpty()) {
        throw UserError("say where the dumps are");
    }
    const std::filesystem::path dumps = typedPath(dumps_->text());
    request_ = {{{folder()}},
                document_->pipeline(),
                dumps_->text().contains("{name}") ? dumps : dumps / "{name}.npy",
                fields_->options(),
                fields_->tolerance()};
    outdated_->say({});
    table_->setSortingEnabled(false);
    table_->setRowCount(0);
    verdicts_.clear();

    const auto end = [this](const QString& tally, const QString& error) {
        table_->setSortingEnabled(true);
        table_->resizeColumnsToContents();
        finish(tally, error);
    };
    const Mailbox mailbox(this);
    inBackground(
        mailbox,
        [this, mailbox, stop, device = side_->device().value(), request = request_] {
            const std::vector<FileRef> files = request.files();
            mailbox.post([this, total = files.size()] { setTotal(total); });
            Engine engine(openDevice(device));
            const auto report = [&](const FileVerdict& verdict) {
                mailbox.post([this, verdict] { addRow(verdict); });
            };
            const QString tally = textOf(tallyOf(compareFolder(engine, request, files, stop, report)));
            const std::int64_t others = std::ssize(passedOverIn(request.inputs));
            return others == 0 ? tally : tally + ", " + countOf(others, "other file") + " passed over";
        },
        [end](const QString& tally) { end(tally, {}); },
        [end](const QString& message) { end({}, capitalized(message)); });
}

void FolderDialog::addRow(const FileVerdict& verdict) {
    const std::optional<Difference>& found = verdict.difference;
    const QString remarks =
        verdict.failure ? inWindowTerms(textOf(verdict.failure->message)) : linesOf(verdict.notes).join(' ');
    const QStringList cells{pathText(verdict.input.path.filename()), textOf(verdict.words()),
                            found ? formatNumber(found->maxAbs, 4) : "",
                            found ? formatNumber(found->rmse(), 4) : "", remarks};
    const int row = table_->rowCount();
    verdicts_.push_back(verdict);
    table_->insertRow(row);
    for (int column = 0; column < cells.size(); ++column) {
        table_->setItem(row, column, new VerdictItem(cells[column], verdicts_, row));
    }
    const Verdict color = found ? verdict.form.verdictOn(*found) : Verdict::Different;
    table_->item(row, Outcome)->setIcon(dotIcon(colors().verdicts.at(static_cast<std::size_t>(color))));
    table_->item(row, Remarks)->setToolTip(plainTip(remarks));
    advance(cells[Name]);
}

void FolderDialog::openPair(int row) {
    const FileVerdict& verdict = dynamic_cast<const VerdictItem&>(*table_->item(row, Name)).verdict();
    document_->input().open(verdict.input, request_.pipeline.input);
    document_->select(document_->lastNode());
    target_->setTolerance(request_.tolerance);
    // The last pair's dump must not stay beside this input, even if this one's fails to open.
    target_->clear();
    if (!verdict.isMissing) {
        target_->open(verdict.dump, request_.againstOptions);
    }
}

}  // namespace tl::ui
