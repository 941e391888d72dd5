#include "ui/timings/benchmark_dialog.h"

#include <QListWidget>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QVBoxLayout>

#include "core/devices/device_list.h"
#include "core/io/files.h"
#include "ui/document/background.h"
#include "ui/document/snapshot.h"
#include "ui/files/file_dialogs.h"
#include "ui/timings/timing_bars.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

Bar barOf(const Timing& timing) {
    return {.ms = timing.median, .spread = Interval{timing.min, timing.max}};
}

Series seriesOf(const Benchmark& result, const Snapshot& snapshot) {
    Series series{textOf(result.device.name), {barOf(result.upload)}};
    for (const StepBenchmark& step : result.steps) {
        Bar bar{.note = "switched off"};
        if (snapshot.steps.at(step.number - 1).isEnabled()) {
            bar = barOf(step.kernel);
            bar.note = textOf(step.fallback);
            bar.rate = rateText(step.throughput, result.copyRate);
            bar.schedule = textOf(step.schedule);
        }
        series.bars.push_back(bar);
    }
    series.bars.insert(series.bars.end(), {barOf(result.download), barOf(result.chain), barOf(result.wall)});
    return series;
}

}  // namespace

BenchmarkDialog::BenchmarkDialog(std::shared_ptr<const Snapshot> snapshot, std::vector<DeviceInfo> devices,
                                 const DeviceInfo& chosen, QWidget* parent)
    : QDialog(parent),
      snapshot_(std::move(snapshot)),
      devices_(std::move(devices)),
      list_(new QListWidget),
      repeats_(new QSpinBox),
      run_(new QPushButton("Run")),
      exports_(new QWidget),
      bars_(new TimingBars),
      status_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)) {
    setWindowTitle("Benchmark");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(980, 540);
    for (const DeviceInfo& device : devices_) {
        auto* item = new QListWidgetItem(dotIcon(Qt::transparent), textOf(device.name), list_);
        item->setCheckState(device == chosen ? Qt::Checked : Qt::Unchecked);
    }
    list_->setSelectionMode(QAbstractItemView::NoSelection);
    list_->setFixedHeight(std::min(list_->count(), 5) * list_->sizeHintForRow(0) + 12);
    repeats_->setRange(1, 1000);
    repeats_->setValue(10);
    run_->setObjectName("run");
    run_->setDefault(true);
    connect(run_, &QPushButton::clicked, this, &BenchmarkDialog::start);
    QPushButton* csv = makeButton("Export CSV…", [this] { save("csv", benchmarkCsv(results_)); });
    csv->setObjectName("csv");
    exports_->setLayout(
        makeRow({csv, makeButton("Export JSON…", [this] { save("json", benchmarkJson(results_)); })}));
    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setWidget(bars_);

    auto* column = new QVBoxLayout(this);
    column->setSpacing(10);
    column->addWidget(makeLabel("Devices", Tone::Heading));
    column->addWidget(list_);
    column->addWidget(status_);
    column->addWidget(error_);
    column->addWidget(scroller, 1);
    column->addLayout(makeRow({exports_, nullptr, makeLabel("Repeats", Tone::Muted), repeats_,
                               makeButton("Close", [this] { close(); }), run_}));
    showResults();
}

BenchmarkDialog::~BenchmarkDialog() {
    stop_.request_stop();
}

void BenchmarkDialog::start() {
    if (isRunning_) {
        stop_.request_stop();
        return;
    }
    stop_ = {};
    results_.clear();
    measured_.clear();
    waiting_.clear();
    for (int row = list_->count() - 1; row >= 0; --row) {
        if (list_->item(row)->checkState() == Qt::Checked) {
            waiting_.push_back(row);
        }
    }
    error_->say(waiting_.empty() ? "Tick at least one device." : "");
    runNext();
}

void BenchmarkDialog::runNext() {
    isRunning_ = !waiting_.empty() && !stop_.stop_requested();
    showResults();
    if (!isRunning_) {
        return;
    }
    const int row = waiting_.back();
    waiting_.pop_back();
    status_->say("Running on " + textOf(devices_[row].name) + "…");
    inBackground(
        Mailbox(this),
        [device = devices_[row], snapshot = snapshot_, repeats = repeats_->value(),
         stop = stop_.get_token()] {
            Engine engine(openDevice(device));
            return benchmark(engine, snapshot->input->source.tensor, snapshot->chain, repeats, stop);
        },
        [this, row](const Benchmark& result) {
            results_.push_back(result);
            measured_.push_back(row);
            runNext();
        },
        [this, row](const QString& message) {
            if (!stop_.stop_requested()) {
                error_->say((error_->words() + "\n" + textOf(devices_[row].name) + ": " + message).trimmed());
            }
            runNext();
        });
}

void BenchmarkDialog::showResults() {
    run_->setText(isRunning_ ? "Stop" : "Run");
    exports_->setEnabled(!results_.empty());
    status_->say(results_.empty()
                     ? "Each device warms up, then runs every step alone and the whole chain fused."
                     : "A bar is the median, and its line runs from the fastest repeat to the slowest.");
    for (int row = 0; row < list_->count(); ++row) {
        list_->item(row)->setText(textOf(devices_[row].name));
        list_->item(row)->setIcon(dotIcon(Qt::transparent));
    }
    std::vector<Series> series;
    for (std::size_t i = 0; i < results_.size(); ++i) {
        const Benchmark& result = results_[i];
        series.push_back(seriesOf(result, *snapshot_));
        QListWidgetItem* item = list_->item(measured_[i]);
        item->setIcon(dotIcon(colors().sides.at(i % colors().sides.size())));
        item->setText(item->text() + QString("   ·   copy rate %1 GB/s   ·   compiling took %2 ms")
                                         .arg(formatNumber(result.copyRate, 3), formatMs(result.compileMs)));
    }
    QStringList names{"Upload"};
    for (const Step& step : snapshot_->steps) {
        names.append(textOf(step.operation().title));
    }
    bars_->setBars(names << "Download" << "Whole chain, fused" << "By the wall clock", series);
}

void BenchmarkDialog::save(const QString& suffix, const std::string& contents) {
    askForNewFile(
        this, "Export Benchmark", "benchmark." + suffix, [this, contents](const std::filesystem::path& path) {
            inBackground(
                Mailbox(this),
                [=, promise = promiseToSave()] {
                    writeFile(path, contents);
                    return path;
                },
                [this](const std::filesystem::path& written) { status_->say("Saved " + pathText(written)); },
                [this](const QString& message) { error_->say(message); });
        });
}

}  // namespace tl::ui
