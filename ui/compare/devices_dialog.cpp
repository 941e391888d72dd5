#include "ui/compare/devices_dialog.h"

#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>
#include <QVBoxLayout>

#include "core/compare/report.h"
#include "core/engine/files/export.h"
#include "core/io/files.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/files/file_dialogs.h"
#include "ui/parameters/wiring_editor.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

QTableWidgetItem* itemFor(const DeviceColumn& column, int step, bool isFastest) {
    auto* item = new QTableWidgetItem(textOf(cellOf(column, step)) + (isFastest ? "  ★" : ""));
    if (column.comparison) {
        const RecordedStep& run = column.comparison->a.steps[step - 1];
        item->setIcon(dotIcon(colors().verdicts.at(
            static_cast<std::size_t>(column.comparison->steps[step - 1].own.verdict()))));
        item->setToolTip(plainTip(textOf(run.fallback.empty() ? run.schedule : run.fallback)));
    }
    return item;
}

}  // namespace

DevicesDialog::DevicesDialog(Document& document, Evaluation& side, ComparisonTarget& comparisonTarget,
                             std::vector<DeviceInfo> devices, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      side_(&side),
      target_(&comparisonTarget),
      devices_(std::move(devices)),
      table_(new QTableWidget),
      status_(new Message(Tone::Muted)),
      errors_(new Message(Tone::Error)),
      report_(makeButton("Save a Report…", [this] { saveReport(); })) {
    setWindowTitle("Devices");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(1000, 340);
    table_->setObjectName("devices");
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->horizontalHeader()->setStretchLastSection(true);
    errors_->setObjectName("failures");

    auto* column = new QVBoxLayout(this);
    column->addWidget(table_, 1);
    column->addWidget(status_);
    column->addWidget(errors_);
    column->addLayout(makeRow({report_, nullptr, makeButton("Close", [this] { close(); }),
                               makeButton("Run Again", [this] { start(); })}));

    connect(table_, &QTableWidget::cellClicked, this, &DevicesDialog::openPair);
    connect(table_, &QTableWidget::cellActivated, this, &DevicesDialog::openPair);
    connect(&document, &Document::stepsChanged, this, [this] {
        clear();
        status_->say("The chain or its input has changed. Run again to compare it as it is now.");
    });
    start();
}

DevicesDialog::~DevicesDialog() {
    stop_.request_stop();
}

void DevicesDialog::clear() {
    std::exchange(stop_, {}).request_stop();
    columns_.clear();
    table_->setRowCount(0);
    table_->setColumnCount(0);
    errors_->say({});
    report_->setEnabled(false);
}

void DevicesDialog::start() {
    clear();
    const std::shared_ptr<const Input> input = document_->input().current();
    if (!input || devices_.empty() || document_->steps().empty()) {
        status_->say("Add a step to compare it on every device.");
        return;
    }
    const Mailbox mailbox(this);
    const std::stop_token stop = stop_.get_token();
    // What a run that was stopped still has to say is about another chain.
    const auto unlessStopped = [stop](auto act) {
        return [stop, act](const auto& news) { stop.stop_requested() ? void() : act(news); };
    };
    const auto announce = unlessStopped(
        [this](const DeviceInfo& device) { status_->say("Running on " + textOf(device.name) + "…"); });
    inBackground(
        mailbox,
        [=, devices = devices_, pipeline = document_->pipeline(), tolerance = target_->tolerance()] {
            return compareDevices(
                devices, input->source, pipeline.forInput(input->file.path), tolerance, stop,
                [&](const DeviceInfo& device) { mailbox.post([announce, device] { announce(device); }); });
        },
        unlessStopped([this](const std::vector<DeviceColumn>& columns) { present(columns); }),
        unlessStopped([this](const QString& message) {
            status_->say({});
            errors_->say(capitalized(inWindowTerms(message)));
        }));
}

void DevicesDialog::present(const std::vector<DeviceColumn>& columns) {
    columns_ = columns;
    table_->setRowCount(document_->lastNode());
    table_->setColumnCount(static_cast<int>(columns.size()));
    QStringList errors;
    for (int i = 0; i < table_->columnCount(); ++i) {
        table_->setHorizontalHeaderItem(i, new QTableWidgetItem(textOf(columns[i].device.name)));
        if (!columns[i].comparison) {
            errors.append(textOf(columns[i].device.name + ": " + columns[i].error));
        }
    }
    for (int step = 1; step <= table_->rowCount(); ++step) {
        table_->setVerticalHeaderItem(
            step - 1, new QTableWidgetItem(QString("%1. %2").arg(step).arg(titleOfStep(*document_, step))));
        for (int i = 0; i < table_->columnCount(); ++i) {
            table_->setItem(step - 1, i,
                            document_->stepAt(step).isEnabled()
                                ? itemFor(columns[i], step, fastestAt(columns, step) == i)
                                : new QTableWidgetItem("switched off"));
        }
    }
    status_->say(
        "Each cell has the verdict of the step alone, its largest error and the time of one run. A star "
        "marks the fastest. Click a cell to see that pair.");
    errors_->say(errors.join('\n'));
    report_->setEnabled(true);
}

void DevicesDialog::openPair(int row, int column) {
    const auto baseline = std::ranges::min_element(columns_, {}, [](const DeviceColumn& each) {
        return std::pair(!each.comparison, each.device.type != DeviceType::Reference);
    });
    side_->setDevice(columns_.at(column).device);
    target_->useDevice(baseline->device);
    document_->select(row + 1);
}

void DevicesDialog::saveReport() {
    askForNewFile(
        this, "Save a Report", "devices.html",
        [this, columns = columns_, pipeline = document_->pipeline(),
         input = document_->input().current()](const std::filesystem::path& path) {
            inBackground(
                Mailbox(this),
                [=, promise = promiseToSave()] {
                    refuseToReplaceInputs(path, input->file, pipeline);
                    writeFile(path, reportPage(columns, pipeline, input->file.path.filename()));
                    return path;
                },
                [this](const std::filesystem::path& written) { status_->say("Saved " + pathText(written)); },
                [this](const QString& message) { errors_->say(message); });
        });
}

}  // namespace tl::ui
